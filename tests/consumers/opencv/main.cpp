#include <iostream>
#include <opencv2/core.hpp>

#include "sobel.h"
#include "soften.h"
#include "tilewright.hpp"

int main() {
  cv::Mat photo(480, 640, CV_8UC1, cv::Scalar(0));
  photo.colRange(320, 640) = 20;
  const cv::Mat region = photo(cv::Rect(301, 100, 50, 30));
  const cv::Mat soft(region.size(), CV_8UC1), strength(region.size(), CV_8UC1);

  const tw::Context context("cpu");
  const tw_array input = tw::view(region), middle = tw::view(soft), output = tw::view(strength);
  if (soften(context, &input, &middle) != TW_OK ||
      sobel(context, &middle, SOBEL_BORDER_REPLICATE, &output) != TW_OK) {
    std::cerr << context.message() << '\n';
    return 1;
  }
  std::cout << strength(cv::Rect(16, 0, 5, 1)) << '\n';
}
