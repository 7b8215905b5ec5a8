#include "schedules/mandelbrot_schedule.h"

#include "schedules/tiles.h"

namespace tilewright {

// A step waits for the one before it, so a CPU needs several vectors in flight; but all of them go on until
// the last orbit has left. A GPU has other warps to hide the wait, and gives each thread one point.
void schedule_mandelbrot(const Field &result, const Stages &stages, const MandelbrotKnobs &knobs,
                         const Halide::Target &target) {
  const TileGroup group = group_of(result, stages);
  if (target.has_gpu_feature()) return schedule_gpu_tiles(group, {knobs.block_x, knobs.block_y});
  const int lanes = knobs.vectors * target.natural_vector_size(stages.front().field.func.types().front());
  schedule_cpu_tiles(group, {knobs.tile_x, knobs.tile_y, lanes}, target);
}

}  // namespace tilewright
