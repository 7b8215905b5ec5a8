#include "schedules/histogram_schedule.h"

#include "compiler/codegen/passes.h"

namespace tilewright {
namespace {

using namespace Halide;

constexpr auto guard = TailStrategy::GuardWithIf;

// The loops of count_values' update.
struct Pixels {
  explicit Pixels(const Func &counts) {
    const std::vector<RVar> rvars = counts.rvars();
    const auto domain = counts.function().update(0).schedule().rvars();
    channel = rvars[0], x = rvars[1], y = rvars[2];
    width = domain[1].extent, height = domain[2].extent;
  }

  RVar channel, x, y;
  Expr width, height;
};

}  // namespace

void schedule_cpu_counts(const Field &counts, const Expr &tasks) {
  // Neighbours are often equal, and would wait for one another's store if they shared a counter.
  // Wide histograms get fewer copies, to stay in the cache.
  const int copies = Internal::as_const_int(counts.shape[0]) <= 256 ? 8 : 2;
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
  constexpr int warp = 32;
  // A block's copies for each lane leave room for few threads, so each needs two loads under way.
  const int columns = knobs.counters == Counters::lanes ? 32 : 16;
  Func total = counts.func;
  const Pixels pixels(total);
  const Var bin = total.args()[0], thread("thread");
  const int bins = static_cast<int>(Internal::as_const_int(counts.shape[0]).value_or(0));
  const RVar column(lowering::short_loop(0, columns)), thread_x("thread_x"), thread_y("thread_y"),
      tile_x("tile_x"), tile_y("tile_y"), tile("tile");
  const int copies = knobs.counters == Counters::lanes ? warp : knobs.counters == Counters::shared ? 1 : 0;
  const RVar block(lowering::private_counters_loop(bins, copies));
  // A block's tiles follow one another along the rows, so all share the slow ones that reach past a row's
  // end.
  const Expr tiles = pieces(pixels.width, knobs.block_x * columns) * pieces(pixels.height, knobs.block_y);

  total.compute_root().bound(bin, 0, bins).gpu_tile(bin, thread, 64, guard);
  total.update()
      .atomic()
      .split(pixels.x, thread_x, column, columns, guard)
      .split(thread_x, tile_x, thread_x, knobs.block_x, guard)
      .split(pixels.y, tile_y, thread_y, knobs.block_y, guard)
      .reorder(pixels.channel, column, thread_x, thread_y, tile_x, tile_y)
      .fuse(tile_x, tile_y, tile)
      .split(tile, block, tile, pieces(tiles, knobs.blocks), guard)
      .reorder(tile, thread_x, thread_y, block)
      .gpu_threads(thread_x, thread_y)
      .gpu_blocks(block)
      .never_partition_all();
}

}  // namespace tilewright
