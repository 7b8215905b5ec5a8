#pragma once

#include "generators/algorithm.h"

namespace tilewright {

// `values` as a field of rank 1. The kernels compute it from their own code: an embedded Halide buffer would
// be one global whose device copy all contexts and threads had to share.
Field constant_table(const std::string &name, Halide::Type type, const std::vector<double> &values,
                     Stages &stages);

}  // namespace tilewright
