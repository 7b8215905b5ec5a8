// On a GPU each thread computes a small block of pixels. Its stages live in registers, or, where their halo
// would outweigh the block, in the shared memory of the thread block.
#include "schedules/footprint.h"
#include "schedules/lowering/passes.h"
#include "schedules/tiles.h"

namespace tilewright {
namespace {

using namespace Halide;

constexpr int grid_limit = 32768;  // CUDA allows no more than 65535 blocks along y or z

struct ThreadLoops {
  Var column, row, thread_x{"thread_x"}, thread_y{"thread_y"}, block_x{"block_x"}, block_y{"block_y"},
      block_z{"block_z"};

  // Orders the loops as small axes, a thread's pixels, threads, then the steps of a whole block along x and
  // y.
  void split(Func func, const Axes &axes, const GpuTile &tile, TailStrategy pixel_tail) const {
    std::vector<VarOrRVar> order(axes.small.begin(), axes.small.end());
    func.split(axes.large[0], thread_x, column, tile.columns, pixel_tail);
    if (axes.large.size() == 1) {
      func.split(thread_x, block_x, thread_x, tile.block_x * tile.block_y, TailStrategy::GuardWithIf);
      order.insert(order.end(), {column, thread_x, block_x});
    } else {
      func.split(thread_x, block_x, thread_x, tile.block_x, TailStrategy::GuardWithIf)
          .split(axes.large[1], thread_y, row, tile.rows, pixel_tail)
          .split(thread_y, block_y, thread_y, tile.block_y, TailStrategy::GuardWithIf)
          .gpu_threads(thread_y);
      order.insert(order.end(), {column, row, thread_x, thread_y, block_x, block_y});
      order.insert(order.end(), axes.large.begin() + 2, axes.large.end());
    }
    func.reorder(order).gpu_threads(thread_x).never_partition_all();
  }
};

void launch_grid(Func output, const Axes &axes, const GpuTile &tile, const ThreadLoops &loops) {
  output.gpu_blocks(loops.block_x);
  if (axes.large.size() == 1) return;
  Expr count = pieces(pieces(axes.large_sizes[1], tile.rows), tile.block_y);
  for (size_t axis = 2; axis < axes.large.size(); ++axis) {
    // As the outer part, an axis of constant size gets bounds so loose that the call is refused.
    if (Internal::is_const(axes.large_sizes[axis]))
      output.fuse(axes.large[axis], loops.block_y, loops.block_y);
    else
      output.fuse(loops.block_y, axes.large[axis], loops.block_y);
    count *= axes.large_sizes[axis];
  }
  output.split(loops.block_y, loops.block_z, loops.block_y, min(count, grid_limit), TailStrategy::GuardWithIf)
      .gpu_blocks(loops.block_y, loops.block_z)
      .never_partition_all();
}

// All of a thread's samples go through the taps together, so they share weights and addresses.
void schedule_thread_sums(const Field &sums, const Func &pass, const GpuTile &tile,
                          const ThreadLoops &loops) {
  const Axes axes(sums);
  const Var &x = axes.large[0], &y = axes.large[1];
  Func func = sums.func;
  func.compute_at(pass, loops.thread_x).store_in(MemoryType::Stack);
  func.bound_extent(x, tile.columns).bound_extent(y, tile.rows);
  std::vector<VarOrRVar> order(axes.small.begin(), axes.small.end());
  order.insert(order.end(), {x, y, func.rvars()[0]});
  func.update().reorder(order).never_partition_all();
}

}  // namespace

void schedule_gpu_tiles(const TileGroup &group, const GpuTile &tile) {
  Func output = group.output.func;
  const Axes axes(group.output);
  const ThreadLoops loops{Var(lowering::short_loop(0, tile.columns)),
                          Var(lowering::short_loop(1, tile.rows))};
  bound_small_axes(group.output);
  if (axes.large.empty()) {
    output.split(Var::outermost(), loops.block_x, loops.thread_x, 1)
        .gpu_blocks(loops.block_x)
        .gpu_threads(loops.thread_x);
  } else {
    // Stages in registers must have a constant size, so they are computed for the pixels past the edge too.
    const bool staged = std::ranges::any_of(
        group.stages, [](const TileStage &member) { return member.stage.role != Role::loop; });
    loops.split(output, axes, tile, staged ? TailStrategy::PredicateStores : TailStrategy::GuardWithIf);
    launch_grid(output, axes, tile, loops);
  }

  for (auto member = group.stages.rbegin(); member != group.stages.rend(); ++member) {
    const Field &field = member->stage.field;
    Func func = field.func;
    if (member->stage.role == Role::loop) {
      const Var element = axes.large.empty()   ? loops.thread_x
                          : axes.small.empty() ? loops.column
                                               : axes.small[0];
      schedule_loop_state(field, LoopLevel(output, element));
      continue;
    }
    const auto padded = std::find_if(member, group.stages.rend(),
                                     [](const TileStage &other) { return other.stage.role == Role::padded; });
    const bool large =
        padded != group.stages.rend() &&
        std::max(padded->stage.radius_x, padded->stage.radius_y) >= least_radius_for_shared_passes;
    const Axes own(field);
    bound_small_axes(field);
    func.never_partition_all();
    if (member->stage.role == Role::tap_sum) {
      schedule_thread_sums(field, output, tile, loops);
    } else if (tile.shared && (member->is_node() || large)) {
      loops.split(func, own, tile, TailStrategy::RoundUp);
      func.compute_at(output, loops.block_x).store_in(MemoryType::GPUShared).align_storage(own.large[0], 4);
    } else {
      const Field &owner = tile.shared ? member->host : group.output;
      func.compute_at(owner.func, loops.thread_x).store_in(MemoryType::Stack);
      const std::vector<int> extents = footprint(field, owner, tile.columns, tile.rows);
      for (int dimension = 0; dimension < field.rank(); ++dimension) {
        const Var var = func.args()[dimension];
        func.bound_storage(var, extents[dimension])
            .rename(var, Var(lowering::fill_loop(dimension, extents[dimension])));
      }
    }
  }
}

}  // namespace tilewright
