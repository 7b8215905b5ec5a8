#pragma once

#include "generators/algorithm.h"

namespace tilewright {

// The extent, in each dimension of its Func, of the part of `producer` that a block of `consumer`'s pixels
// reads. Halide finds no constant for it where the block may be cut short by the image's edge.
std::vector<int> footprint(const Field &producer, const Field &consumer, int columns, int rows);

}  // namespace tilewright
