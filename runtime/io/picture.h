// What the picture codecs share, and arrays as pictures.
#pragma once

#include "runtime/array/array.h"
#include "runtime/io/input_file.h"

namespace tilewright {

inline int channel_count(const Array &picture) {
  return picture.rank() == 3 ? static_cast<int>(picture.size(2)) : 1;
}

// [h, w] for one channel, else [h, w, c].
Array allocate_picture(tw_type type, int64_t height, int64_t width, int channels);
// Of a dense picture.
uint8_t *row_bytes(const Array &picture, int64_t y);

void check_pixel_limit(const InputFile &file, const Shape &sides, int64_t max_pixels);

// u8 or u16, [h, w, c] with at most 4 channels.
bool is_colour_picture(const Array &array);
// The `gray` operator's formula, for u8 and u16. Alpha is ignored.
void row_to_gray(tw_type type, const void *pixels, int channels, int64_t width, void *gray);
Array to_gray(const Array &colour_picture);

// A dense picture, turned as its EXIF orientation (1 to 8) asks.
Array upright(const Array &picture, int orientation);

// 0 and 255, from an array of bool or u8.
Array mask_picture(const Array &mask);
// RGB in magma, from i32 escape counts. 0, which never escaped, is the darkest colour.
Array escape_count_picture(const Array &counts);

}  // namespace tilewright
