#pragma once

#include "runtime/io/array_file.h"

namespace tilewright {

inline constexpr int64_t max_jpeg_side = 65500;

Array read_jpeg(InputFile &file, const LoadOptions &options);
// `picture` is dense u8 with 1 or 3 channels.
void write_jpeg(AtomicFile &file, const Array &picture, int quality);

}  // namespace tilewright
