#pragma once

#include "compiler/lower/algorithm.h"

namespace tilewright {

struct SobelKnobs {
  Halide::Expr tile_x, tile_y, block_x, block_y;
  int vector = 0, columns = 0, rows = 0;
};

void schedule_sobel(const Field &edges, const Stages &stages, const Halide::Expr &border,
                    const SobelKnobs &knobs, const Halide::Target &target);

}  // namespace tilewright
