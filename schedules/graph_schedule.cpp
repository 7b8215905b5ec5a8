#include "schedules/graph_schedule.h"

#include "compiler/codegen/intrinsics.h"
#include "compiler/ir/axes.h"
#include "compiler/ir/regions.h"
#include "runtime/array/element.h"
#include "schedules/axis_schedule.h"
#include "schedules/graph_knobs.h"
#include "schedules/histogram_schedule.h"
#include "schedules/integral_schedule.h"
#include "schedules/reduction_schedule.h"
#include "schedules/resample.h"
#include "schedules/sweep_schedule.h"
#include "schedules/table_schedule.h"
#include "schedules/tiles.h"

namespace tilewright {
namespace {

using namespace Halide;

// A halo wider than the first would not fit in a GPU's shared memory. A separable filter of one channel needs
// a halo there only along its rows, and is limited by a thread's registers instead.
constexpr int widest_shared_radius = 12, widest_separable_radius = 15;
// What OpenCL promises of every device.
constexpr int assured_shared_bytes = 32 << 10;

// Whether a shared node is a step or two from narrower arrays, which cost less to read again.
bool only_widens(const Graph &graph, NodeId id, int steps = 2) {
  const Node &node = graph.nodes[id];
  if (steps == 0 || node.storage != Storage::shared || node.op->op_class != OpClass::pointwise) return false;
  return std::ranges::all_of(node.operands, [&](NodeId operand) {
    const Node &source = graph.nodes[operand];
    const bool is_narrower = element_size(source.type.element) < element_size(node.type.element);
    return is_host_scalar(graph, operand) || (source.storage != Storage::inlined && is_narrower) ||
           only_widens(graph, operand, steps - 1);
  });
}

void store_whole(const Field &field, bool is_dense) {
  Func func = field.func;
  const Axes axes(field);
  func.compute_root();
  for (size_t axis = 0; axis < axes.large.size(); ++axis)
    func.bound(axes.large[axis], 0, axes.large_sizes[axis]);
  if (!is_dense && axes.large.size() > 1) func.align_storage(axes.large[0], 16);
}

class GroupScheduler {
 public:
  GroupScheduler(const Graph &graph, const LoweredGroup &group, const GraphKnobs &knobs, const Target &target)
      : graph_(graph), group_(group), root_(group.nodes.back().id), knobs_(knobs), target_(target) {}

  void schedule(bool is_output) {
    TileGroup tiles{group_.nodes.back().field};
    for (const LoweredNode &node : group_.nodes) add_node(node, tiles);
    drop_unread(tiles);
    const Node &root = graph_.nodes[root_];
    store_whole(tiles.output, is_output || root.op->is_dense);
    if (const Stages &own = group_.nodes.back().stages; !own.empty() && own[0].role == Role::row_sums)
      return schedule_integral(own[0].field, tiles.output, target_);
    if (root.op->op_class == OpClass::sweep)
      return schedule_sweeps(group_.nodes.back().stages, tiles.output, target_);
    if (root.op->op_class == OpClass::scan)
      return schedule_scan(tiles.output, static_cast<int>(root.attributes.integer("axis")), target_);
    if (!target_.has_gpu_feature()) {
      if (!is_separable_resample(group_.nodes.back().stages))
        schedule_cpu_tiles(tiles,
                           {knob("tile_x"), knob("tile_y"), cpu_lanes(), contiguous_run(graph_, root_),
                            is_long_winded(graph_, root_) || has_rows(), reduces_planes(graph_, root_)},
                           target_);
      return;
    }

    GpuTile tile{knob("block_x"), knob("block_y"), build_time_knob("columns"), build_time_knob("rows")};
    if (goes_axis_by_axis(graph_, root_)) {
      launch_row_passes(tiles, tile);
      return schedule_gpu_tiles(tiles, tile);
    }
    for (const LoweredNode &node : group_.nodes) {
      const Node &declared = graph_.nodes[node.id];
      tile.shared |= declared.storage == Storage::shared;
      if (!is_stencil(declared)) continue;
      tile.shared |= std::ranges::count(node.stages, Role::padded, &Stage::role) > 1;
    }
    tile.shared |= has_large_stencil(graph_, root_);
    if (std::ranges::any_of(group_.nodes, [&](const LoweredNode &node) { return is_too_wide(node); }) ||
        least_shared_bytes(tiles, tile) > assured_shared_bytes)
      spill(tiles);
    if (!tile.shared) inline_leading_nodes(tiles);
    schedule_gpu_tiles(tiles, tile);
  }

 private:
  Expr knob(const std::string &name) const {
    const auto given = knobs_.run_time.find(graph_.nodes[root_].name + "." + name);
    if (given != knobs_.run_time.end()) return given->second;
    const std::vector<Knob> knobs = group_knobs(graph_, root_, target_.has_gpu_feature());
    return std::ranges::find(knobs, name, &Knob::name)->default_value;
  }

  bool is_too_wide(const LoweredNode &node) const {
    const Node &declared = graph_.nodes[node.id];
    if (!is_stencil(declared)) return false;
    const Radius radius = declared.op->radius(declared.attributes);
    const NodeId image = declared.operands[0];
    const bool is_thin = radius.is_separable && !has_channels(declared.type) &&
                         (graph_.nodes[image].storage != Storage::shared || only_widens(graph_, image));
    return std::max(radius.x, radius.y) > (is_thin ? widest_separable_radius : widest_shared_radius);
  }

  bool has_rows() const {
    return std::ranges::any_of(group_.nodes, [&](const LoweredNode &node) {
      return std::ranges::count(node.stages, Role::rows, &Stage::role) > 0 && is_read_in_place(node.id);
    });
  }

  // Whether each row of the group's node needs just one row of this member.
  bool is_read_in_place(NodeId id) const {
    return !classes_in(graph_, root_).contains(OpClass::stencil) &&
           std::ranges::all_of(group_.nodes, [&](const LoweredNode &member) {
             const Node &reader = graph_.nodes[member.id];
             return std::ranges::count(reader.operands, id) == 0 ||
                    (is_local(graph_, reader) && is_read_in_place(member.id));
           });
  }

  // Gathers need an i32 index for each lane, so a whole register of u8 results would spill.
  int cpu_lanes() const {
    if (is_long_winded(graph_, root_)) return target_.natural_vector_size<uint16_t>();
    if (has_rows()) return 0;
    const std::set<OpClass> classes = classes_in(graph_, root_);
    return classes.contains(OpClass::resample) && !classes.contains(OpClass::stencil) ? 16 : 0;
  }

  int build_time_knob(const std::string &name) const {
    const auto given = knobs_.build_time.find(graph_.nodes[root_].name + "." + name);
    return given != knobs_.build_time.end() ? std::stoi(given->second) : thread_tile(graph_, root_).at(name);
  }

  void add_node(const LoweredNode &node, TileGroup &tiles) const {
    const Field &host = std::ranges::find(group_.nodes, node.host, &LoweredNode::id)->field;
    const OpClass kind = graph_.nodes[node.id].op->op_class;
    const bool has_small_tables = kind == OpClass::resample || kind == OpClass::lookup;
    std::vector<Field> small_tables;
    for (auto stage = node.stages.begin(); stage != node.stages.end(); ++stage) {
      if (stage->role == Role::table && has_small_tables && target_.has_gpu_feature() &&
          !stage->field.func.has_update_definition()) {
        small_tables.push_back(stage->field);
      } else if (stage->role == Role::table || (stage->role == Role::formula && !target_.has_gpu_feature())) {
        schedule_table(stage->field, target_);
      } else if (stage->role == Role::column_totals) {
        const auto scalar = std::find_if(
            stage, node.stages.end(), [](const tilewright::Stage &later) { return later.field.rank() == 0; });
        schedule_reduction({stage, node.stages.end()},
                           scalar == node.stages.end() ? node.field : scalar->field, target_);
      } else if (stage->role == Role::row_totals) {
        schedule_row_totals(stage[-1].field, stage->field, target_);
      } else if (stage->role == Role::rows && !target_.has_gpu_feature()) {
        is_read_in_place(node.id) ? tiles.stages.push_back({{Role::pass, stage->field}, host, true})
                                  : schedule_table(stage->field, target_);
      } else if (stage->role == Role::verdict) {
        Func(stage->field.func).compute_root();
      } else if (stage->role == Role::bins) {
        schedule_bins(stage->field, target_);
      } else if (stage->role == Role::counts && target_.has_gpu_feature()) {
        const bool fits = Internal::as_const_int(stage->field.shape[0]) <= 256;
        schedule_gpu_counts(stage->field, {Counters::shared, 32, 8, fits ? 512 : 112});
      } else if (stage->role == Role::counts) {
        schedule_cpu_counts(stage->field, Internal::as_const_int(stage->field.shape[0]) <= 256 ? 32 : 8);
      } else if (target_.has_gpu_feature()
                     ? stage->role == Role::tap_sum && !is_separable_resample(node.stages)
                     : stage->role == Role::axis_total) {
        tiles.stages.push_back({*stage, host});
      } else if (stage->role == Role::padded || stage->role == Role::pass || stage->role == Role::loop) {
        // A pass that the operator pads again is stored like a node.
        const auto end = std::adjacent_find(stage, node.stages.end(), [](const Stage &a, const Stage &b) {
          return a.role == Role::pass && b.role == Role::padded;
        });
        tiles.stages.push_back({*stage, end == node.stages.end() ? host : end->field});
      }
    }
    if (!target_.has_gpu_feature() && is_costly_index(node.id))
      tiles.stages.push_back({{Role::pass, node.field}, host, true});
    schedule_gpu_tables_together(small_tables);
    if (!target_.has_gpu_feature()) schedule_cpu_reductions_together(node.stages);
    if (is_separable_resample(node.stages)) add_resample(node, tiles);
    const bool is_read_again =
        target_.has_gpu_feature() && only_widens(graph_, node.id) && has_large_stencil(graph_, root_);
    if (node.host == node.id && node.id != root_ && !is_read_again)
      tiles.stages.push_back({{Role::pass, node.field}, node.field});
  }

  // Whether only a lookup reads the node, in a group of stencils in which every node stays near its pixel.
  bool is_costly_index(NodeId id) const {
    const Node &index = graph_.nodes[id];
    if (index.storage != Storage::inlined || !has_plain_pixels(index.type) || pixel_rank(index.type) < 2 ||
        !is_long_winded(graph_, root_))
      return false;
    const auto reads_it = [&](const Node &node) { return std::ranges::count(node.operands, id) > 0; };
    const Node &reader = *std::ranges::find_if(graph_.nodes, reads_it);
    return std::ranges::count_if(graph_.nodes, reads_it) == 1 && reader.op->op_class == OpClass::lookup &&
           reader.storage != Storage::inlined && reader.operands[1] == id && pixel_shift(graph_, reader, 1);
  }

  bool has_border() const {
    return classes_in(graph_, root_).contains(OpClass::stencil) ||
           std::ranges::any_of(group_.nodes, [&](const LoweredNode &member) {
             const Node &node = graph_.nodes[member.id];
             return !node.operands.empty() &&
                    std::ranges::any_of(region_map(graph_, node, 0), &AxisRead::bordered);
           });
  }

  void add_resample(const LoweredNode &node, TileGroup &tiles) const {
    // The second pass then runs inside the reduction, which leaves no array of its full size.
    if (graph_.nodes[root_].op->op_class == OpClass::axis_reduction && !target_.has_gpu_feature())
      return schedule_table(std::ranges::find(node.stages, Role::across, &Stage::role)->field, target_);
    if (target_.has_gpu_feature()) {
      const Stages sums = schedule_gpu_resample(node.stages, knob("block_x"), knob("block_y"));
      if (node.id == root_) {
        for (const tilewright::Stage &stage : sums) tiles.stages.push_back({stage, node.field});
      } else if (!sums.empty() && has_border()) {
        // Behind a border, bounds inference would have each thread add up the taps of the whole image.
        const Field &result = node.stages.back().field;
        store_whole(result, false);
        schedule_gpu_tiles(group_of(result, sums), {knob("block_x"), knob("block_y"), 2, 2});
      }
      return;
    }
    const Field &result = node.id == root_ ? node.field : node.stages.back().field;
    schedule_cpu_resample(node.stages, result, knob("tile_y"), target_);
  }

  // Such as floats that their readers take as integers.
  static void drop_unread(TileGroup &tiles) {
    const auto read = Internal::build_environment({tiles.output.func.function()});
    std::erase_if(tiles.stages,
                  [&](const TileStage &member) { return !read.contains(member.stage.field.func.name()); });
  }

  // Gives each stored stage a kernel of its own.
  void spill(TileGroup &tiles) const {
    std::erase_if(tiles.stages, [&](const TileStage &member) {
      if (member.stage.role == Role::pass) schedule_table(member.stage.field, target_);
      const bool is_in_output = member.host.func.name() == tiles.output.func.name();
      return member.stage.role != Role::loop && !(member.stage.role == Role::tap_sum && is_in_output);
    });
  }

  // Gives the passes along rows a kernel of their own, in which a thread has one long row.
  static void launch_row_passes(TileGroup &tiles, const GpuTile &tile) {
    inline_leading_nodes(tiles);
    const auto turn = std::ranges::find_if(
                          tiles.stages, [](const TileStage &member) { return member.stage.radius_y > 0; }) -
                      1;
    const TileGroup rows{turn->stage.field, {tiles.stages.begin(), turn}};
    intrinsic::widen_borders(turn[1].stage.field.func);
    tiles.stages.erase(tiles.stages.begin(), turn + 1);
    store_whole(rows.output, false);
    schedule_gpu_tiles(rows, {tile.block_x, tile.block_y, 16, 1});
  }

  // A thread loads its padded image into registers anyway, so what comes before the first one needs none.
  static void inline_leading_nodes(TileGroup &tiles) {
    const auto first =
        std::ranges::find_if(tiles.stages, [](const TileStage &member) { return !member.is_node(); });
    if (first != tiles.stages.end()) tiles.stages.erase(tiles.stages.begin(), first);
  }

  const Graph &graph_;
  const LoweredGroup &group_;
  NodeId root_;
  const GraphKnobs &knobs_;
  const Target &target_;
};

// Scatters by the same indices read them once. None may depend on a scatter, so no two wait for each other.
void share_scatter_passes(const Graph &graph, const LoweredGraph &lowered) {
  std::vector<bool> follows_scatter(graph.nodes.size());
  std::map<NodeId, std::vector<Field>> by_indices;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id)
    follows_scatter[id] = std::ranges::any_of(graph.nodes[id].operands, [&](NodeId operand) {
      return follows_scatter[operand] || graph.nodes[operand].op->name == "scatter";
    });
  for (const LoweredGroup &group : lowered.groups) {
    const LoweredNode &root = group.nodes.back();
    const auto bins = std::ranges::find(root.stages, Role::bins, &Stage::role);
    if (bins != root.stages.end() && !follows_scatter[root.id] && lowered.repeats.empty())
      by_indices[graph.nodes[root.id].operands[1]].push_back(bins->field);
  }
  for (const auto &[indices, all] : by_indices) fill_bins_together(all);
}

}  // namespace

void schedule_graph(const Graph &graph, const LoweredGraph &lowered, const GraphKnobs &knobs,
                    const Target &target) {
  for (const LoweredGroup &group : lowered.groups) {
    const bool is_output = std::ranges::count(graph.outputs, group.nodes.back().id, &Output::node) > 0;
    GroupScheduler(graph, group, knobs, target).schedule(is_output);
  }
  if (!target.has_gpu_feature()) share_scatter_passes(graph, lowered);
  for (const LoweredRepeat &repeat : lowered.repeats) {
    for (const Field &table : repeat.tables) schedule_table(table, target);
    for (const Field &copy : repeat.copies) {
      store_whole(copy, true);
      target.has_gpu_feature() ? schedule_gpu_tiles({copy}, {32, 4, 4})
                               : schedule_cpu_tiles({copy}, {16384, 32}, target);
    }
  }
  enclose_bodies(lowered.repeats);
  std::optional<Func> scalar;  // the previous one, whose launch the next can share
  for (const Field &copy : lowered.copies) {
    schedule_table(copy, target);
    if (copy.rank() > 0 || !target.has_gpu_feature()) continue;
    if (scalar) Func(copy.func).compute_with(*scalar, Var("block_x"));
    scalar = copy.func;
  }
}

}  // namespace tilewright
