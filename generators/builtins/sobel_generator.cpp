#include "generators/algorithms/border.h"
#include "generators/algorithms/sobel.h"
#include "schedules/sobel_schedule.h"

namespace tilewright {
namespace {

using Halide::Expr;

class Sobel : public Halide::Generator<Sobel> {
 public:
  GeneratorParam<int> vector{"vector", 32}, columns{"columns", 4}, rows{"rows", 4};

  Input<Buffer<void, 2>> image{"image"};
  Input<int> border{"border", 0};  // a Border, or `valid`
  Input<int> tile_x{"tile_x", 8192}, tile_y{"tile_y", 32}, block_x{"block_x", 32}, block_y{"block_y", 4};
  Output<Buffer<void, 2>> edges{"edges"};

  void generate() {
    const Field source = {image, {image.height(), image.width()}};
    const Field magnitude = sobel_magnitude(pad_border(source, border, 1, 1, 0, stages_), stages_);
    const Expr shift = select(border > static_cast<int>(Border::constant), 1, 0);
    const std::vector<Var> i = index_vars(2);
    edges(i[1], i[0]) = magnitude.at({i[0] + shift, i[1] + shift});
  }

  void schedule() {
    if (using_autoscheduler()) {
      image.set_estimates({{0, 8192}, {0, 4096}});
      edges.set_estimates({{0, 8192}, {0, 4096}});
      border.set_estimate(0);
      return;
    }
    schedule_sobel({edges, {edges.height(), edges.width()}}, stages_, border,
                   {tile_x, tile_y, block_x, block_y, vector, columns, rows}, get_target());
  }

 private:
  Stages stages_;
};

}  // namespace
}  // namespace tilewright

HALIDE_REGISTER_GENERATOR(tilewright::Sobel, sobel)
