#include "schedules/sobel_schedule.h"

#include "schedules/tiles.h"

namespace tilewright {

void schedule_sobel(const Field &edges, const Stages &stages, const Halide::Expr &border_is_valid,
                    const SobelKnobs &knobs, const Halide::Target &target) {
  const TileGroup group = group_of(edges, stages);
  if (!target.has_gpu_feature())
    return schedule_cpu_tiles(group, {knobs.tile_x, knobs.tile_y, knobs.vector}, target);

  schedule_gpu_tiles(group, {knobs.block_x, knobs.block_y, knobs.columns, knobs.rows});
  // Wide loads need to know how the input is shifted against the output.
  Halide::Func(edges.func).specialize(border_is_valid);
}

}  // namespace tilewright
