#include "runtime/reference/filters/families.h"

namespace tilewright {
namespace {

// The 3x3 Sobel derivative along (dx, dy): differences first, then their smoothing across that direction.
template <typename Real>
Real sobel_along(const BorderedImage &image, int x, int y, int c, int n, int dx, int dy) {
  const auto difference = [&](int side) {
    const int u = x + side * dy, v = y + side * dx;
    return static_cast<Real>(image(u + dx, v + dy, c, n)) - static_cast<Real>(image(u - dx, v - dy, c, n));
  };
  return (difference(-1) + difference(1)) + 2 * difference(0);
}

template <typename Real>
Real gradient_length(const BorderedImage &image, int x, int y, int n) {
  const Real gx = sobel_along<Real>(image, x, y, 0, n, 1, 0);
  const Real gy = sobel_along<Real>(image, x, y, 0, n, 0, 1);
  return std::sqrt(gx * gx + gy * gy);
}

void sobel(const Evaluation &node) {
  const BorderedImage image(gray_of(node.operands[0], "rgb"), node.attributes.text("border"));
  Image(node.result).fill([&](int x, int y, int, int n) -> double {
    if (node.result.type() == TW_F32) return gradient_length<float>(image, x, y, n);
    return std::floor(gradient_length<double>(image, x, y, n));
  });
}

}  // namespace

References derivative_references() {
  return {{"sobel", sobel}};
}

}  // namespace tilewright
