#pragma once

#include <Halide.h>

namespace tilewright {

struct ElementwiseKnobs {
  Halide::Expr chunk, block_x;
};

// `buffers` are the result's and the operands', of rank 3 with any strides.
void schedule_elementwise(Halide::Func result, const std::vector<Halide::OutputImageParam> &buffers,
                          const ElementwiseKnobs &knobs, const Halide::Target &target);

}  // namespace tilewright
