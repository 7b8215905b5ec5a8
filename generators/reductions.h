// Reductions over every element of a field.
#pragma once

#include "generators/algorithm.h"

namespace tilewright {

// How often each of 0 .. bins - 1 occurs in `values`, which holds nothing else: i64[bins].
Field count_values(const Field &values, int bins, Stages &stages);

enum class Reduction { sum, min, max };

// One value of `type` from all of `values`. The order of a float sum is the same on every target. `values`
// are first combined in their own type, `rows_per_partial` at a time, so that type must hold such a sum.
constexpr int rows_per_partial = 16;
Field reduce(const Field &values, Reduction reduction, Halide::Type type, Stages &stages);

}  // namespace tilewright
