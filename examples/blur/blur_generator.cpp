// A 3x3 box blur as an ordinary Halide generator. docs/tutorial.md takes it from naive to tuned.
#include <Halide.h>

namespace {

class Blur : public Halide::Generator<Blur> {
 public:
  // Build-time knobs: Halide needs them as constants.
  GeneratorParam<bool> tiled{"tiled", false};
  GeneratorParam<int> vector{"vector", 16};

  Input<Buffer<uint8_t, 2>> input{"input"};
  // Run-time knobs: they are arguments of the kernel, so tuning them needs no compiler.
  Input<int> tile_x{"tile_x", 256}, tile_y{"tile_y", 8};
  Input<int> block_x{"block_x", 8}, block_y{"block_y", 1};
  Output<Buffer<uint8_t, 2>> output{"output"};

  void generate() {
    const Func edged = Halide::BoundaryConditions::repeat_edge(input);
    across_(x_, y_) = cast<uint16_t>(edged(x_ - 1, y_)) + edged(x_, y_) + edged(x_ + 1, y_);
    output(x_, y_) = cast<uint8_t>((across_(x_, y_ - 1) + across_(x_, y_) + across_(x_, y_ + 1) + 4) / 9);
  }

  void schedule() {
    // Halide's default tail fails on a picture that is smaller than a tile.
    const auto guard = Halide::TailStrategy::GuardWithIf;
    const Var column("column"), row("row");
    if (get_target().has_gpu_feature()) {
      output.gpu_tile(x_, y_, column, row, block_x, block_y, guard);
    } else if (tiled) {
      output.tile(x_, y_, column, row, tile_x, tile_y, guard).parallel(y_).vectorize(column, vector, guard);
      across_.compute_at(output, x_).vectorize(x_, vector, guard);
    } else {
      across_.compute_root();
    }
  }

 private:
  Var x_{"x"}, y_{"y"};
  Func across_{"across"};
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Blur, blur)
