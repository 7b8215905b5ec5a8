#include "Halide.h"

// The mean of each pixel and the one to its right, rounded up.
class Soften : public Halide::Generator<Soften> {
 public:
  Input<Buffer<uint8_t, 2>> image{"image"};
  Input<int> rows{"rows", 16};
  Output<Buffer<uint8_t, 2>> result{"result"};

  void generate() {
    const Func padded = Halide::BoundaryConditions::repeat_edge(image);
    result(x, y) = Halide::rounding_halving_add(padded(x, y), padded(x + 1, y));
  }

  void schedule() {
    result.parallel(y, rows, TailStrategy::GuardWithIf).vectorize(x, 16, TailStrategy::GuardWithIf);
  }

 private:
  Var x, y;
};

HALIDE_REGISTER_GENERATOR(Soften, soften)
