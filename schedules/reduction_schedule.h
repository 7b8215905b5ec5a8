// The schedules of the stages of `reduce`.
#pragma once

#include <span>

#include "generators/algorithm.h"

namespace tilewright {

// `stages` starts at the column totals. `scalar` is the stored field that reads the result.
void schedule_reduction(std::span<const Stage> stages, const Field &scalar, const Halide::Target &target);

}  // namespace tilewright
