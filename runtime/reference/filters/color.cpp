#include "runtime/reference/filters/families.h"

namespace tilewright {
namespace {

void fill_with_luma(const Image &result, const Image &image, const std::string &order) {
  const int red = order == "bgr" ? 2 : 0;
  result.fill([&](int x, int y, int, int n) -> double {
    if (image.channels() < 3) return image(x, y, 0, n);
    const double r = image(x, y, red, n), g = image(x, y, 1, n), b = image(x, y, 2 - red, n);
    if (image.type() != TW_F32) return std::floor((9798 * r + 19235 * g + 3735 * b + 16384) / 32768);
    return 0.299F * static_cast<float>(r) + 0.587F * static_cast<float>(g) + 0.114F * static_cast<float>(b);
  });
}

void gray(const Evaluation &node) {
  fill_with_luma(Image(node.result), Image(node.operands[0]), node.attributes.text("order"));
}

}  // namespace

Image gray_of(const Array &image, const std::string &order) {
  Image source(image);
  if (source.channels() == 1) return source;
  Image result(Array(source.type(), {source.batch(), source.height(), source.width(), 1}));
  fill_with_luma(result, source, order);
  return result;
}

References color_references() {
  return {{"gray", gray}};
}

}  // namespace tilewright
