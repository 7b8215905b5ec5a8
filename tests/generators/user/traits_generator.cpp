// Small generators with the traits of those that are written for Halide's own tools.
#include "Halide.h"
#include "HalideRuntime.h"
#include "halide_trace_config.h"

namespace {

using namespace Halide;

// Floats in colour to floats in grey, with no border: the output starts at (1, 2).
class Slope : public Generator<Slope> {
 public:
  Input<Buffer<float, 3>> input{"input"};
  Input<float> gain{"gain"};
  Output<Buffer<float, 2>> output{"output"};

  void generate() {
    const Var x, y, column, row;
    Func mean;
    mean(x, y) = (input(x, y, 0) + input(x, y, 1) + input(x, y, 2)) / 3;
    output(x, y) = (mean(x + 3, y) - mean(x - 1, y - 2)) * gain + 0.5F;
    gain.set_estimate(0.25F);
    if (get_target().has_gpu_feature())
      output.gpu_tile(x, y, column, row, 8, 8);
    else
      output.vectorize(x, 8);
  }
};

// A thread reads back what it has put in shared memory, with no barrier between.
class Scratch : public Generator<Scratch> {
 public:
  Input<Buffer<uint8_t, 3>> input{"input"};
  Output<Buffer<int32_t, 2>> output{"output"};

  void generate() {
    const Var x, y, c, column, row;
    Func squares;
    squares(c, x, y) = cast<int>(input(x, y, c)) * input(x, y, c);
    output(x, y) = squares(0, x, y) + squares(1, x, y) - squares(2, x, y);
    if (!get_target().has_gpu_feature()) return;
    output.gpu_tile(x, y, column, row, 8, 2);
    squares.compute_at(output, column).store_in(MemoryType::GPUShared).unroll(c);
  }
};

// Divides by a number that only the call knows.
class Divided : public Generator<Divided> {
 public:
  Input<Buffer<int32_t, 1>> input{"input"};
  Input<int32_t> divisor{"divisor"};
  Output<Func> output{"output", {Int(32), Int(32)}, 1};

  void generate() {
    const Var x, thread;
    output(x) = {input(x) / divisor, input(x) % divisor};
    if (get_target().has_gpu_feature()) output.gpu_tile(x, thread, 32);
  }
};

// Its schedule fixes the channels, and takes only whole tiles.
class Tiled : public Generator<Tiled> {
 public:
  Input<Buffer<uint16_t, 2>> input{"input"};
  Output<Buffer<uint16_t, 3>> output{"output"};

  void generate() {
    const Var x, y, c, row;
    output(x, y, c) = input(x + c, y + 1);
    output.bound(c, 0, 3).bound(x, 0, output.width() / 16 * 16).split(y, y, row, 4, TailStrategy::RoundUp);
  }
};

// Planes of a fixed size, to a tuple and an array.
class Planes : public Generator<Planes> {
 public:
  Input<Buffer<uint8_t, 3>> input{"input"};
  Output<Func> range{"range", {UInt(8), Int(32)}, 2};
  Output<Buffer<uint8_t, 2>[2]> ends { "ends" };

  void generate() {
    const Var x, y;
    input.dim(0).set_bounds(0, 40).dim(1).set_bounds(0, 30).dim(2).set_bounds(0, 3);
    range(x, y) = {min(input(x, y, 0), input(x, y, 1)), cast<int>(input(x, y, 0)) - input(x, y, 1)};
    for (int index = 0; index < 2; ++index) ends[index](x, y) = input(x, y, 2 * index);
  }
};

// Channels first, with nothing that says so, to three channels.
class Interleaved : public Generator<Interleaved> {
 public:
  GeneratorParam<int> offset{"offset", 0};
  Input<Buffer<uint8_t, 3>> input{"input"};
  Output<Buffer<uint8_t, 3>> output{"output"};

  void generate() {
    const Var c, x, y;
    output(c, x, y) = input(2 - c, x, y) + cast<uint8_t>(offset);
    output.dim(0).set_bounds(0, 3);
  }
};

// Random numbers, under two schedules.
class Noise : public Generator<Noise> {
 public:
  GeneratorParam<int> vector{"vector", 4};
  Output<Buffer<uint32_t, 1>> output{"output"};

  void generate() {
    const Var x;
    output(x) = Halide::random_uint();
    output.vectorize(x, vector);
  }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Noise, noise)
HALIDE_REGISTER_GENERATOR(Slope, slope)
HALIDE_REGISTER_GENERATOR(Scratch, scratch)
HALIDE_REGISTER_GENERATOR(Divided, divided)
HALIDE_REGISTER_GENERATOR(Tiled, tiled)
HALIDE_REGISTER_GENERATOR(Planes, planes)
HALIDE_REGISTER_GENERATOR(Interleaved, interleaved)
