#include <cstring>

#include "tests/generators/harness.h"

extern "C" const tw_pipeline histogram_pipeline;

namespace tilewright {
namespace {

using Histogram = BuiltinTest;

Array filled(const Shape &shape, int value) {
  Array image(TW_U8, shape);
  std::memset(image.data<char>(), value, image.element_count());
  return image;
}

TEST_P(Histogram, EveryVariantEqualsTheReference) {
  const std::vector<Shape> shapes = {{1, 1},     {1, 700},    {700, 1},   {33, 17},
                                     {67, 1024}, {257, 1031}, {70'001, 3}};
  for (const Schedule &variant : variants(histogram_pipeline)) {
    for (const Shape &shape : shapes) {
      const Array image = random_array(TW_U8, shape);
      expect_reference(histogram_pipeline, {image}, {}, {0, 16 - shape[1] % 16}, &variant);
      expect_reference(histogram_pipeline, {image}, {}, {3, 2}, &variant);
    }
  }
}

TEST_P(Histogram, LosesNoCountWhenEveryThreadWantsOneBin) {
  for (const Schedule &variant : variants(histogram_pipeline)) {
    std::vector<double> expected(256);
    expected[255] = 600 * 1024;
    EXPECT_EQ(numbers(run(histogram_pipeline, {filled({600, 1024}, 255)}, {}, {}, &variant)), expected);
  }
}

TEST_P(Histogram, CountsNothingOutsideAView) {
  std::vector<double> expected(256);
  expected[9] = 128;
  EXPECT_EQ(numbers(run(histogram_pipeline, {filled({8, 16}, 9)}, {}, {5, 11})), expected);
}

INSTANTIATE_ON_EACH_TARGET(Histogram);

}  // namespace
}  // namespace tilewright
