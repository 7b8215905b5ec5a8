#include "schedules/histogram_schedule.h"

#include "schedules/lowering/passes.h"

namespace tilewright {
namespace {

using namespace Halide;

constexpr auto guard = TailStrategy::GuardWithIf;

Expr pieces(const Expr &size, const Expr &piece) {
  return (size + piece - 1) / piece;
}

// The loops of count_values' update.
struct Pixels {
  explicit Pixels(const Func &counts) {
    const std::vector<RVar> rvars = counts.rvars();
    const auto &domain = counts.function().update(0).schedule().rvars();
    channel = rvars[0], x = rvars[1], y = rvars[2];
    width = domain[1].extent, height = domain[2].extent;
  }

  RVar channel, x, y;
  Expr width, height;
};

}  // namespace

void schedule_cpu_counts(const Field &counts, const Expr &tasks) {
  // Neighbours are often equal, and would wait for one another's store if they shared a counter.
  constexpr int copies = 8;
  Func total = counts.func;
  const Pixels pixels(total);
  const Var bin = total.args()[0], copy("copy"), strip("strip");
  const RVar lane("lane"), group("group"), rows("rows"), row("row");
  Func partial = total.update()
                     .split(pixels.x, group, lane, copies, guard)
                     .split(pixels.y, rows, row, pieces(pixels.height, tasks), guard)
                     .rfactor({{lane, copy}, {rows, strip}});
  // The padding keeps equal bins of two copies from being 4096 bytes apart, which x86 mistakes for overlap.
  partial.compute_root().align_storage(bin, 272).vectorize(bin, 16, TailStrategy::RoundUp);
  partial.update().reorder(pixels.channel, copy, group, row, strip).unroll(copy).parallel(strip);
  total.compute_root()
      .bound(bin, 0, counts.shape[0])
      .update()
      .reorder(bin, lane, rows)
      .vectorize(bin, 16, guard);
}

void schedule_gpu_counts(const Field &counts, const GpuCounts &knobs) {
  constexpr int columns = 16, warp = 32;
  Func total = counts.func;
  const Pixels pixels(total);
  const Var bin = total.args()[0], u("u"), v("v"), copy("copy"), bin_x("bin_x"), bin_y("bin_y");
  const RVar column(lowering::short_loop(0, columns)), row("row"), thread_x("thread_x"), thread_y("thread_y"),
      block_x("block_x"), block_y("block_y");
  const Expr threads_x = knobs.counters == Counters::lanes ? warp : knobs.block_x;
  const Expr blocks_y = max(knobs.blocks / pieces(pixels.width, threads_x * columns), 1);
  const Expr rows = pieces(pixels.height, blocks_y * knobs.block_y);

  total.compute_root().bound(bin, 0, counts.shape[0]).gpu_tile(bin, u, bin_x, 64, guard);
  total.update()
      .split(pixels.x, thread_x, column, columns, guard)
      .split(thread_x, block_x, thread_x, threads_x, guard)
      .split(pixels.y, row, thread_y, knobs.block_y, guard)
      .split(row, block_y, row, rows, guard);
  const auto count_pixels = [&](Halide::Stage update, const VarOrRVar &lane) {
    update.atomic()
        .reorder(pixels.channel, column, row, lane, thread_y)
        .gpu_threads(lane, thread_y)
        .never_partition_all();
  };
  if (knobs.counters == Counters::global) {
    total.update().atomic()
        .reorder(pixels.channel, column, row, thread_x, thread_y, block_x, block_y)
        .gpu_blocks(block_x, block_y);
    return count_pixels(total.update(), thread_x);
  }

  Func block = total.update().rfactor({{block_x, u}, {block_y, v}});
  const auto spread_bins = [&](auto stage) {
    stage.split(bin, bin, bin_x, threads_x, guard).split(bin, bin, bin_y, knobs.block_y, guard);
    stage.reorder(bin, bin_x, bin_y).gpu_threads(bin_x, bin_y).never_partition_all();
  };
  // One loop over blocks, since Halide can't have the guard of one between two.
  total.update().atomic().reorder(bin, block_x, block_y).fuse(block_x, block_y, block_x).gpu_blocks(block_x);
  spread_bins(total.update());

  block.compute_at(total, block_x).store_in(MemoryType::GPUShared);
  spread_bins(block);
  if (knobs.counters == Counters::shared) return count_pixels(block.update(), thread_x);

  Func lanes = block.update().rfactor(thread_x, copy);
  const auto spread_lanes = [&](auto stage, const VarOrRVar &lane) {
    stage.split(bin, bin, bin_y, knobs.block_y, guard).reorder(bin, lane, bin_y);
    stage.gpu_threads(lane, bin_y).never_partition_all();
  };
  lanes.compute_at(total, block_x)
      .store_in(MemoryType::GPUShared)
      .reorder_storage(copy, bin)
      .bound_storage(copy, warp);
  spread_lanes(lanes, copy);
  count_pixels(lanes.update(), copy);
  spread_lanes(block.update().atomic(), thread_x);
}

}  // namespace tilewright
