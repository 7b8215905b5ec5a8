// The algorithms of the filters, by family, and what they share.
#pragma once

#include "generators/operators.h"

namespace tilewright {

Algorithms filter_algorithms();

Algorithms arithmetic_algorithms();
Algorithms color_algorithms();
Algorithms smoothing_algorithms();
Algorithms derivative_algorithms();
Algorithms rank_algorithms();
Algorithms level_algorithms();
Algorithms statistic_algorithms();

// The luma of a colour image, as [h, w] or [n, h, w, 1]. Grey passes through.
Field luma(const Field &image, const std::string &order = "rgb");

// The number of images in a batch, or 1.
inline Halide::Expr batch_size(const Field &image) {
  return image.rank() == 4 ? image.shape[0] : 1;
}

}  // namespace tilewright
