// On a GPU each thread computes a small block of pixels. Its stages live in registers, or, where their halo
// would outweigh the block, in the shared memory of the thread block.
#include <numeric>

#include "compiler/codegen/passes.h"
#include "schedules/footprint.h"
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

  // Deals a stage's tiles to the block's threads in one sequence, so that its halo leaves no warp half idle.
  void deal(Func func, const Axes &axes, const GpuTile &tile) const {
    std::vector<VarOrRVar> order(axes.small.begin(), axes.small.end());
    order.insert(order.end(), {column, row, thread_x, thread_y});
    func.split(axes.large[0], thread_x, column, tile.columns, TailStrategy::RoundUp)
        .split(axes.large[1], thread_y, row, tile.rows, TailStrategy::RoundUp)
        .reorder(order)
        .fuse(thread_x, thread_y, thread_x)
        .split(thread_x, thread_y, thread_x, tile.block_x, TailStrategy::GuardWithIf)
        .split(thread_y, block_y, thread_y, tile.block_y, TailStrategy::GuardWithIf)
        .gpu_threads(thread_x, thread_y)
        .never_partition_all();
  }
};

void launch_grid(Func output, const Axes &axes, const GpuTile &tile, const ThreadLoops &loops) {
  output.gpu_blocks(loops.block_x);
  if (axes.large.size() == 1) return;
  // A stage may be computed a little past its size, and one block too many would double the grid.
  constexpr int overhang = 32;
  const bool is_bounded = std::ranges::count(output.function().schedule().bounds(), axes.large[1].name(),
                                             &Internal::Bound::var) > 0;
  Expr count = pieces(pieces(axes.large_sizes[1] + (is_bounded ? 0 : overhang), tile.rows), tile.block_y);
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
  if (tile.shared) func.update().rename(func.rvars()[0], RVar(lowering::long_loop));
}

using Member = std::vector<TileStage>::const_reverse_iterator;

// The stored field whose threads keep `member` in registers, or null if it is in shared memory. A large
// stencil shares all its stages, unless one turns: on either side of that, a thread's halo grows along one
// axis only.
const Field *holder_of(const TileGroup &group, const Member &member, const GpuTile &tile) {
  if (!tile.shared) return &group.output;
  if (member->is_node()) return nullptr;
  const auto padded = std::find_if(member, group.stages.rend(),
                                   [](const TileStage &other) { return other.stage.role == Role::padded; });
  if (std::max(padded->stage.radius_x, padded->stage.radius_y) < least_radius_for_shared_passes)
    return &member->host;
  for (auto pass = padded.base(); pass != group.stages.end() && pass->stage.role == Role::pass; ++pass)
    if (pass->stage.turns && &*pass != &*member)
      return &*pass < &*member ? &member->host : &pass->stage.field;
  return nullptr;
}

// Every block computes as much of a shared stage, even at the image's edge. Halide would otherwise have the
// host visit each block to size the memory, and each thread work out its block's strides.
void store_in_shared_memory(const Field &field, const std::vector<int> &thread_extents, const GpuTile &tile) {
  const Axes axes(field);
  const Var &x = axes.large[0], &y = axes.large[1];
  const Expr width = (tile.block_x - 1) * tile.columns + thread_extents[axes.small.size()];
  const Expr height = (tile.block_y - 1) * tile.rows + thread_extents[axes.small.size() + 1];
  Func func = field.func;
  func.store_in(MemoryType::GPUShared).bound_storage(x, width).bound_storage(y, height);
  // Halide applies the last of these first.
  func.bound_extent(x, width).bound_extent(y, height).align_bounds(x, tile.columns);
}

void store_in_registers(const Field &field, const std::vector<int> &extents) {
  Func func = field.func;
  func.store_in(MemoryType::Stack);
  for (int dimension = 0; dimension < field.rank(); ++dimension) {
    const Var var = func.args()[dimension];
    func.bound_storage(var, extents[dimension])
        .rename(var, Var(lowering::fill_loop(dimension, extents[dimension])));
  }
}

// Where a padded image or a pass is stored, and how much of it one thread needs.
struct Placement {
  Field field;
  const Field *holder;  // see holder_of
  std::vector<int> extents;
};

// Consumers first. A footprint ends at the shared stages that it meets.
std::vector<Placement> place_stages(const TileGroup &group, const GpuTile &tile) {
  std::vector<Placement> placements;
  std::map<std::string, Field> shared;
  for (auto member = group.stages.rbegin(); member != group.stages.rend(); ++member) {
    if (member->stage.role != Role::padded && member->stage.role != Role::pass) continue;
    const Field &field = member->stage.field, *holder = holder_of(group, member, tile);
    if (holder == nullptr) shared[field.func.name()] = field;
    placements.push_back({field, holder,
                          holder != nullptr
                              ? footprint(field, *holder, tile.columns, tile.rows)
                              : footprint(field, group.output, tile.columns, tile.rows, shared)});
  }
  return placements;
}

}  // namespace

int64_t least_shared_bytes(const TileGroup &group, const GpuTile &tile) {
  int64_t total = 0;
  for (auto &[field, holder, extents] : place_stages(group, tile)) {
    if (holder != nullptr) continue;
    extents[Axes(field).small.size()] += tile.columns;  // for the second thread
    total +=
        std::accumulate(extents.begin(), extents.end(), int64_t{field.type().bytes()}, std::multiplies());
  }
  return total;
}

void schedule_gpu_tiles(const TileGroup &group, const GpuTile &tile) {
  Func output = group.output.func;
  const Axes axes = bound_output_axes(group);
  const ThreadLoops loops{Var(lowering::short_loop(0, tile.columns)),
                          Var(lowering::short_loop(1, tile.rows))};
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

  for (const TileStage &member : group.stages) {
    const Field &field = member.stage.field;
    if (member.stage.role == Role::loop) {
      const Var element = axes.large.empty()   ? loops.thread_x
                          : axes.small.empty() ? loops.column
                                               : axes.small[0];
      schedule_loop_state(field, LoopLevel(output, element));
      continue;
    }
    bound_small_axes(field);
    Func(field.func).never_partition_all();
    if (member.stage.role == Role::tap_sum) schedule_thread_sums(field, member.host.func, tile, loops);
  }
  for (const auto &[field, holder, extents] : place_stages(group, tile)) {
    Func func = field.func;
    if (holder != nullptr) {
      func.compute_at(holder->func, loops.thread_x);
      store_in_registers(field, extents);
    } else {
      loops.deal(func.compute_at(output, loops.block_x), Axes(field), tile);
      store_in_shared_memory(field, extents, tile);
    }
  }
}

}  // namespace tilewright
