#pragma once

#include "generators/algorithm.h"

namespace tilewright {

// Computes a field in loops of its own, as far as it is read.
void schedule_table(const Field &table, const Halide::Target &target);

}  // namespace tilewright
