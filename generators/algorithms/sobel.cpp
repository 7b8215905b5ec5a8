#include "generators/algorithms/sobel.h"

#include "compiler/codegen/intrinsics.h"

namespace tilewright {
namespace {

using namespace Halide;

Expr magnitude_u8(const Expr &gx, const Expr &gy) {
  const Expr squares = widening_mul(gx, gx) + widening_mul(gy, gy);
  return cast<uint8_t>(floor_sqrt(squares));
}

// A rounded f32 root is the floor or one more, and squaring it tells which.
Expr magnitude_u16(const Expr &gx, const Expr &gy) {
  const Expr largest = cast<uint32_t>(65535);
  const Expr x = min(abs(gx), largest), y = min(abs(gy), largest);
  const Expr squares = min(saturating_add(x * x, y * y), largest * largest);
  const Expr nearly =
      cast<float>(cast<int32_t>(squares >> 1)) * 2.0F + 1.0F;  // signed conversions are faster
  const Expr root = cast<uint32_t>(cast<int32_t>(sqrt(nearly) + 0.5F));
  return cast<uint16_t>(root - cast<uint32_t>(root * root > squares));
}

}  // namespace

Field sobel_magnitude(const Field &padded, Stages &stages) {
  const bool narrow = padded.type().bits() == 8;
  const auto tap = [&](const Pixel &p, int dx) { return cast(Int(narrow ? 16 : 32), sample(padded, p, dx)); };
  const Field slope =
      define_image("slope", padded.shape, [&](const Pixel &p) { return tap(p, 1) - tap(p, -1); });
  const Field smooth = define_image("smooth", padded.shape,
                                    [&](const Pixel &p) { return tap(p, -1) + 2 * tap(p, 0) + tap(p, 1); });
  stages.push_back({Role::pass, slope});
  stages.push_back({Role::pass, smooth});
  return define_image("magnitude", padded.shape, [&](const Pixel &p) {
    const Expr gx = sample(slope, p, 0, -1) + 2 * sample(slope, p) + sample(slope, p, 0, 1);
    const Expr gy = sample(smooth, p, 0, 1) - sample(smooth, p, 0, -1);
    return narrow ? magnitude_u8(gx, gy) : magnitude_u16(gx, gy);
  });
}

}  // namespace tilewright
