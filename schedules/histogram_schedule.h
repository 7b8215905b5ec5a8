// Schedules for the counts of count_values.
#pragma once

#include "compiler/lower/algorithm.h"

namespace tilewright {

// Each of about `tasks` strips of rows has private counts, which are then added.
void schedule_cpu_counts(const Field &counts, const Halide::Expr &tasks);

// Where a GPU thread's increments go.
enum class Counters {
  global,  // straight to the result
  shared,  // to one histogram for each block
  lanes,   // to one for each lane of a block's warps: no two threads of a warp then meet in a memory bank
};

struct GpuCounts {
  Counters counters = Counters::lanes;
  Halide::Expr block_x, block_y;  // threads
  Halide::Expr blocks;            // roughly, in the whole grid
};
void schedule_gpu_counts(const Field &counts, const GpuCounts &knobs);

}  // namespace tilewright
