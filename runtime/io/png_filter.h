#pragma once

#include <cstdint>
#include <vector>

#include "runtime/array/array.h"

namespace tilewright {

// Rows `top` to `bottom` (exclusive) of a dense picture as PNG compresses them: big-endian, each a filter's
// number followed by the differences from that filter's prediction.
std::vector<uint8_t> filter_png_rows(const Array &picture, int64_t top, int64_t bottom);

}  // namespace tilewright
