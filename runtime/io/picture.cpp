#include "runtime/io/picture.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/array/magma.h"

namespace tilewright {
namespace {

template <typename T, int channels>
void weigh_channels(const T *__restrict pixels, int64_t width, T *__restrict gray) {
  for (int64_t x = 0; x < width; ++x) {
    const T *pixel = pixels + x * channels;
    gray[x] = (9798U * pixel[0] + 19235U * pixel[1] + 3735U * pixel[2] + 16384U) >> 15;
  }
}

template <typename T>
void row_to_gray(const T *pixels, int channels, int64_t width, T *gray) {
  if (channels == 3) return weigh_channels<T, 3>(pixels, width, gray);
  if (channels == 4) return weigh_channels<T, 4>(pixels, width, gray);
  for (int64_t x = 0; x < width; ++x) gray[x] = pixels[x * channels];
}

// Pixel (y, x) of `to` is `y * y_step + x * x_step` pixels from `origin`. Tiles keep a transposition in
// cache.
template <int pixel_size>
void gather_pixels(const uint8_t *origin, int64_t y_step, int64_t x_step, const Array &to) {
  constexpr int64_t tile = 64;
  const int64_t height = to.size(0), width = to.size(1);
  auto *pixels = to.data<uint8_t>();
  for (int64_t top = 0; top < height; top += tile)
    for (int64_t left = 0; left < width; left += tile)
      for (int64_t y = top; y < std::min(top + tile, height); ++y)
        for (int64_t x = left; x < std::min(left + tile, width); ++x)
          std::memcpy(pixels + (y * width + x) * pixel_size, origin + (y * y_step + x * x_step) * pixel_size,
                      pixel_size);
}

}  // namespace

Array allocate_picture(tw_type type, int64_t height, int64_t width, int channels) {
  return {type, channels == 1 ? Shape{height, width} : Shape{height, width, channels}};
}

uint8_t *row_bytes(const Array &picture, int64_t y) {
  return picture.data<uint8_t>() +
         y * picture.size(1) * channel_count(picture) * element_size(picture.type());
}

void check_pixel_limit(const InputFile &file, const Shape &sides, int64_t max_pixels) {
  double pixels = 1;
  std::string size;
  for (const int64_t side : sides) {
    pixels *= static_cast<double>(std::max<int64_t>(side, 1));
    size += (size.empty() ? "" : " x ") + std::to_string(side);
  }
  if (pixels > static_cast<double>(max_pixels))
    file.fail("its size, " + size + ", is over the limit of " + std::to_string(max_pixels) +
              " pixels; --max-pixels raises it");
}

bool is_colour_picture(const Array &array) {
  return (array.type() == TW_U8 || array.type() == TW_U16) && array.rank() == 3 && array.size(2) >= 1 &&
         array.size(2) <= 4;
}

void row_to_gray(tw_type type, const void *pixels, int channels, int64_t width, void *gray) {
  if (type == TW_U8)
    row_to_gray(static_cast<const uint8_t *>(pixels), channels, width, static_cast<uint8_t *>(gray));
  else
    row_to_gray(static_cast<const uint16_t *>(pixels), channels, width, static_cast<uint16_t *>(gray));
}

Array to_gray(const Array &colour_picture) {
  const Array colour = colour_picture.dense();
  Array gray = allocate_picture(colour.type(), colour.size(0), colour.size(1), 1);
  row_to_gray(gray.type(), colour.data<uint8_t>(), channel_count(colour), gray.element_count(),
              gray.data<uint8_t>());
  return gray;
}

Array upright(const Array &picture, int orientation) {
  if (orientation == 1) return picture;
  const bool transpose = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int64_t height = picture.size(0), width = picture.size(1);
  const int channels = channel_count(picture);
  const int64_t pixel_size = channels * static_cast<int64_t>(element_size(picture.type()));

  const uint8_t *origin = row_bytes(picture, from_bottom ? height - 1 : 0);
  if (from_right) origin += (width - 1) * pixel_size;
  int64_t y_step = from_bottom ? -width : width;
  int64_t x_step = from_right ? -1 : 1;
  if (transpose) std::swap(y_step, x_step);

  Array turned = allocate_picture(picture.type(), picture.size(transpose ? 1 : 0),
                                  picture.size(transpose ? 0 : 1), channels);
  const auto gather = pixel_size == 1   ? gather_pixels<1>
                      : pixel_size == 2 ? gather_pixels<2>
                      : pixel_size == 3 ? gather_pixels<3>
                      : pixel_size == 4 ? gather_pixels<4>
                      : pixel_size == 6 ? gather_pixels<6>
                                        : gather_pixels<8>;
  gather(origin, y_step, x_step, turned);
  return turned;
}

Array mask_picture(const Array &mask) {
  const Array dense = mask.dense();
  Array picture(TW_U8, mask.shape());
  std::transform(dense.data<uint8_t>(), dense.data<uint8_t>() + dense.element_count(),
                 picture.data<uint8_t>(), [](uint8_t value) { return value != 0 ? 255 : 0; });
  return picture;
}

Array escape_count_picture(const Array &counts) {
  const Array dense = counts.dense();
  const int32_t *count = dense.data<int32_t>();
  const int64_t pixels = dense.element_count();
  int32_t lowest = INT32_MAX, highest = 1;
  for (int64_t i = 0; i < pixels; ++i) {
    lowest = std::min(lowest, count[i] > 0 ? count[i] : INT32_MAX);
    highest = std::max(highest, count[i]);
  }

  // Counts crowd at the low end, so the scale is logarithmic, and spans those in view so that a deep zoom
  // keeps its contrast.
  const double scale = 254 / std::log(std::max(1.0 * highest / lowest, 2.0));
  const auto shade = [&](int32_t n) {
    return n < lowest ? 0 : 1 + std::lround(scale * std::log(1.0 * n / lowest));
  };
  std::vector<uint8_t> shades(std::min(highest, 1 << 16));
  for (size_t n = 0; n < shades.size(); ++n) shades[n] = shade(static_cast<int32_t>(n));

  Array picture = allocate_picture(TW_U8, counts.size(0), counts.size(1), 3);
  auto *rgb = picture.data<uint8_t>();
  for (int64_t i = 0; i < pixels; ++i) {
    const bool listed = static_cast<size_t>(count[i]) < shades.size();
    std::memcpy(rgb + 3 * i, magma[listed ? shades[count[i]] : shade(count[i])].data(), 3);
  }
  return picture;
}

}  // namespace tilewright
