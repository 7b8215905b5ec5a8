#include "schedules/table_schedule.h"

#include "schedules/tiles.h"

namespace tilewright {
namespace {

using namespace Halide;

// An update runs in order along its reduction, and in parallel along its outermost pure axis.
void schedule_update(Halide::Stage update, const Target &target) {
  std::string outermost;
  for (const Internal::Dim &loop : update.get_schedule().dims())
    if (!loop.is_rvar() && loop.var != Var::outermost().name()) outermost = loop.var;
  const Var axis(outermost), block("block"), thread("thread");
  if (!target.has_gpu_feature())
    outermost.empty() ? update.unscheduled() : void(update.parallel(axis));
  else if (outermost.empty())
    update.gpu_single_thread();
  else
    update.gpu_tile(axis, block, thread, 32, TailStrategy::GuardWithIf);
}

}  // namespace

void schedule_table(const Field &table, const Target &target) {
  Func func = table.func;
  func.compute_root();
  for (int update = 0; update < func.num_update_definitions(); ++update)
    schedule_update(func.update(update), target);
  const Axes axes(table);
  if (!target.has_gpu_feature()) return schedule_cpu_tiles({table}, {16384, 8}, target);

  // One with an image's axes is large enough for wide accesses to matter.
  const bool is_image = table.rank() >= 3 && !axes.small.empty();
  if (is_image) func.align_storage(axes.large[0], 4);
  schedule_gpu_tiles({table}, {32, 4, is_image ? 4 : 1});
}

}  // namespace tilewright
