// Rewrites of one row's body, which vectorize_rows applies on the way to vectors.
#pragma once

#include <Halide.h>

namespace tilewright::lowering {

// Of a block of stores, such as the unrolled channels of a pixel, moves all lets to the front and merges the
// equal ones. Halide misorders chains of lets when it interleaves the stores that they stand between.
Halide::Internal::Stmt share_lets(const Halide::Internal::Stmt &block);

// Reads each vector of pixels that runs backwards as one that runs forwards, and reverses it.
Halide::Internal::Stmt load_forwards(const Halide::Internal::Stmt &statement);

// Whether `body`, the loop over a pixel's channels, only copies from a column as `x` goes on. Whole pixels
// are then cheaper to move than vectors are to fill.
bool copies_column(const Halide::Internal::Stmt &body, const std::string &x);

}  // namespace tilewright::lowering
