// The schedules of a separable resize.
#pragma once

#include "schedules/tiles.h"

namespace tilewright {

// Whether the stages of one node are those of a separable resize.
bool is_separable_resample(const Stages &stages);

// Stores `result`, which is the last stage or a copy of it, as far as it is read, in parallel strips of
// `rows`. Leaves the tables alone.
void schedule_cpu_resample(const Stages &stages, const Field &result, const Halide::Expr &rows,
                           const Halide::Target &target);

// Schedules the first pass, and leaves the node to be inlined or tiled like any other. Leaves its tables
// alone, and the second pass's loops over taps, which it returns.
std::vector<Stage> schedule_gpu_resample(const Stages &stages, const Halide::Expr &block_x,
                                         const Halide::Expr &block_y);

}  // namespace tilewright
