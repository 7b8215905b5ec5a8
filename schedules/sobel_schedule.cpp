#include "schedules/sobel_schedule.h"

#include "compiler/codegen/intrinsics.h"
#include "schedules/tiles.h"

namespace tilewright {

void schedule_sobel(const Field &edges, const Stages &stages, const Halide::Expr &border,
                    const SobelKnobs &knobs, const Halide::Target &target) {
  const TileGroup group = group_of(edges, stages);
  const int constant = static_cast<int>(Border::constant);
  Halide::Func func = edges.func;
  if (target.has_gpu_feature()) {
    schedule_gpu_tiles(group, {knobs.block_x, knobs.block_y, knobs.columns, knobs.rows});
    // Wide loads need to know whether the input is shifted against the output, as it is for `valid`.
    func.specialize(border > constant);
    // The other borders' code for the edges would slow the interior (see pack_by_multiplying).
    if (target.has_feature(Halide::Target::CUDA))
      func.specialize(border == static_cast<int>(Border::reflect101));
  } else {
    schedule_cpu_tiles(group, {knobs.tile_x, knobs.tile_y, knobs.vector}, target);
    // Only a constant border has to choose, for every load, between the image and zero.
    func.specialize(border == constant);
  }
}

}  // namespace tilewright
