#include "schedules/graph_schedule.h"

#include <bit>

#include "runtime/array/element.h"
#include "runtime/graph/op_spec.h"
#include "schedules/histogram_schedule.h"
#include "schedules/reduction_schedule.h"
#include "schedules/resample.h"
#include "schedules/table_schedule.h"
#include "schedules/tiles.h"

namespace tilewright {
namespace {

using namespace Halide;

// A halo wider than this would not fit in a GPU's shared memory.
constexpr int widest_shared_radius = 12;
// Of the rows under a stencil, which share a CPU's L2 cache with its passes.
constexpr int window_bytes = 384 << 10;

bool is_group(const Graph &graph, NodeId id) {
  const Node &node = graph.nodes[id];
  return node.storage == Storage::whole && node.op->op_class != OpClass::source;
}

std::set<NodeId> members_of(const Graph &graph, NodeId group) {
  std::set<NodeId> members = {group};
  for (NodeId id = group; id >= 0; --id)
    if (members.contains(id))
      for (const NodeId operand : graph.nodes[id].operands)
        if (graph.nodes[operand].storage != Storage::whole) members.insert(operand);
  return members;
}

std::set<OpClass> classes_in(const Graph &graph, NodeId group) {
  std::set<OpClass> classes;
  for (const NodeId id : members_of(graph, group)) classes.insert(graph.nodes[id].op->op_class);
  return classes;
}

// Whether a view in the group turns an image's rows into columns, as far as its shapes show.
bool transposes(const Graph &graph, NodeId group) {
  return std::ranges::any_of(members_of(graph, group), [&](NodeId id) {
    const Node &node = graph.nodes[id];
    if (node.op->op_class != OpClass::view || node.operands.empty()) return false;
    const std::vector<Dim> &to = node.type.shape, &from = graph.nodes[node.operands[0]].type.shape;
    const size_t y = to.size() == 4 ? 1 : 0;
    return to.size() >= 2 && to.size() == from.size() && to[y] != from[y] && to[y] == from[y + 1] &&
           to[y + 1] == from[y];
  });
}

// Whether the group resamples to another width, as a resize does and a warp seldom does.
bool resizes(const Graph &graph, NodeId group) {
  return std::ranges::any_of(members_of(graph, group), [&](NodeId id) {
    const Node &node = graph.nodes[id];
    if (node.op->op_class != OpClass::resample) return false;
    const auto width = [](const std::vector<Dim> &shape) {
      return shape.begin() + (shape.size() == 4 ? 2 : 1);
    };
    const std::vector<Dim> &to = node.type.shape, &from = graph.nodes[node.operands[0]].type.shape;
    return to.size() >= 2 && from.size() >= 2 && *width(to) != *width(from);
  });
}

bool has_channels(const ValueType &type) {
  return type.shape.size() >= 3 && type.shape.back().is_constant() && type.shape.back().constant > 1;
}

// In bytes.
int widest_stored_pixel(const Graph &graph, NodeId group) {
  int64_t widest = 1;
  for (const NodeId id : members_of(graph, group)) {
    const ValueType &type = graph.nodes[id].type;
    const int64_t channels = has_channels(type) ? std::min<int64_t>(type.shape.back().constant, 4) : 1;
    if (graph.nodes[id].storage != Storage::inlined)
      widest = std::max(widest, channels * static_cast<int64_t>(element_size(type.element)));
  }
  return static_cast<int>(widest);
}

int widest_radius(const Graph &graph, NodeId group) {
  int widest = 0;
  for (const NodeId id : members_of(graph, group)) {
    const Node &node = graph.nodes[id];
    if (node.op->op_class != OpClass::stencil) continue;
    const Radius radius = node.op->radius(node.attributes);
    widest = std::max({widest, radius.x, radius.y});
  }
  return widest;
}

std::vector<Knob> group_knobs(const Graph &graph, NodeId id, bool on_gpu) {
  const std::set<OpClass> classes = classes_in(graph, id);
  const bool iterates = classes.contains(OpClass::iteration);
  const bool is_local = classes.contains(OpClass::stencil) || classes.contains(OpClass::resample);
  if (on_gpu) {
    // The more that a thread reads from other rows, the squarer its warp should be.
    const bool is_square = classes.contains(OpClass::stencil) || (is_local && !resizes(graph, id));
    const int threads = 128, across = iterates || transposes(graph, id) ? 8 : is_square ? 16 : 32;
    return {{"block_x", 2, 256, across}, {"block_y", 1, 32, threads / across}};
  }
  // A transposed copy of the tile must stay in the cache.
  if (transposes(graph, id)) return {{"tile_x", 64, 16384, 256}, {"tile_y", 1, 256, 128}};
  if (iterates) return {{"tile_x", 256, 16384, 1024}, {"tile_y", 1, 256, 2}};
  // Long rows keep the prefetcher's streams unbroken, but those that are read again must stay in the cache.
  if (!is_local) return {{"tile_x", 256, 16384, 16384}, {"tile_y", 1, 256, 16}};
  const int pixel = widest_stored_pixel(graph, id), window = 2 * widest_radius(graph, id) + 1;
  const auto fitting =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(window_bytes / (window * pixel))));
  // Each tile computes the rows of its halo again.
  return {{"tile_x", 256, 16384, std::clamp(fitting, 512, pixel <= 2 ? 8192 : 4096)},
          {"tile_y", 1, 256, std::clamp(window, 32, 128)}};
}

// Four pixels fill whole words whatever the channels. More than that pays only where neighbours share work.
std::map<std::string, int> thread_tile(const Graph &graph, NodeId id) {
  const std::set<OpClass> classes = classes_in(graph, id);
  const ValueType &type = graph.nodes[id].type;
  const bool is_colour = has_channels(type);
  const int bytes = static_cast<int>(element_size(type.element));
  if (classes.contains(OpClass::iteration)) return {{"columns", 1}, {"rows", 1}};
  if (classes.contains(OpClass::stencil)) return {{"columns", 4}, {"rows", is_colour ? 2 : 4}};
  if (transposes(graph, id)) return {{"columns", bytes == 1 && !is_colour ? 8 : 4}, {"rows", 4}};
  const bool is_wide = bytes >= 4 && (is_colour || classes.contains(OpClass::resample));
  const bool is_narrow = bytes == 1 && !is_colour && !classes.contains(OpClass::resample);
  return {{"columns", is_wide ? 2 : is_narrow ? 8 : 4}, {"rows", is_colour ? 1 : 2}};
}

class GroupScheduler {
 public:
  GroupScheduler(const Graph &graph, const LoweredGroup &group, const GraphKnobs &knobs, const Target &target)
      : graph_(graph), group_(group), root_(group.nodes.back().id), knobs_(knobs), target_(target) {}

  void schedule(bool is_output) {
    TileGroup tiles{group_.nodes.back().field};
    for (const LoweredNode &node : group_.nodes) add_node(node, tiles);
    store_whole(tiles.output, is_output);
    if (!target_.has_gpu_feature()) {
      if (!is_separable_resample(group_.nodes.back().stages))
        schedule_cpu_tiles(tiles, {knob("tile_x"), knob("tile_y"), cpu_lanes()}, target_);
      return;
    }

    GpuTile tile{knob("block_x"), knob("block_y"), build_time_knob("columns"), build_time_knob("rows")};
    const int radius = widest_radius(graph_, root_);
    for (const LoweredNode &node : group_.nodes) {
      const Node &declared = graph_.nodes[node.id];
      tile.shared |= declared.storage == Storage::shared;
      if (declared.op->op_class != OpClass::stencil) continue;
      tile.shared |= std::ranges::count(node.stages, Role::padded, &Stage::role) > 1;
    }
    tile.shared |= radius >= least_radius_for_shared_passes;
    if (radius > widest_shared_radius) spill(tiles);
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

  // Gathers need an i32 index for each lane, so a whole register of u8 results would spill.
  int cpu_lanes() const {
    const std::set<OpClass> classes = classes_in(graph_, root_);
    return classes.contains(OpClass::resample) && !classes.contains(OpClass::stencil) ? 16 : 0;
  }

  int build_time_knob(const std::string &name) const {
    const auto given = knobs_.build_time.find(graph_.nodes[root_].name + "." + name);
    return given != knobs_.build_time.end() ? std::stoi(given->second) : thread_tile(graph_, root_).at(name);
  }

  void add_node(const LoweredNode &node, TileGroup &tiles) const {
    const Field &host = std::ranges::find(group_.nodes, node.host, &LoweredNode::id)->field;
    const bool has_small_tables = graph_.nodes[node.id].op->op_class == OpClass::resample;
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
      } else if (stage->role == Role::counts && target_.has_gpu_feature()) {
        const bool fits = Internal::as_const_int(stage->field.shape[0]) <= 256;
        schedule_gpu_counts(stage->field,
                            {fits ? Counters::shared : Counters::global, 32, 8, 512, fits ? 1 : 32});
      } else if (stage->role == Role::counts) {
        schedule_cpu_counts(stage->field, Internal::as_const_int(stage->field.shape[0]) <= 256 ? 32 : 8);
      } else if (stage->role == Role::padded || stage->role == Role::pass || stage->role == Role::loop) {
        // A pass that the operator pads again is stored like a node.
        const auto end = std::adjacent_find(stage, node.stages.end(), [](const Stage &a, const Stage &b) {
          return a.role == Role::pass && b.role == Role::padded;
        });
        tiles.stages.push_back({*stage, end == node.stages.end() ? host : end->field});
      }
    }
    schedule_gpu_tables_together(small_tables);
    if (!target_.has_gpu_feature()) schedule_cpu_reductions_together(node.stages);
    if (is_separable_resample(node.stages)) add_resample(node, tiles);
    if (node.host == node.id && node.id != root_)
      tiles.stages.push_back({{Role::pass, node.field}, node.field});
  }

  void add_resample(const LoweredNode &node, TileGroup &tiles) const {
    if (target_.has_gpu_feature()) {
      for (const tilewright::Stage &sums :
           schedule_gpu_resample(node.stages, knob("block_x"), knob("block_y")))
        if (node.id == root_) tiles.stages.push_back({sums, node.field});
      return;
    }
    const Field &result = node.id == root_ ? node.field : node.stages.back().field;
    schedule_cpu_resample(node.stages, result, knob("tile_y"), target_);
  }

  void store_whole(const Field &field, bool is_output) const {
    Func func = field.func;
    const Axes axes(field);
    func.compute_root();
    for (size_t axis = 0; axis < axes.large.size(); ++axis)
      func.bound(axes.large[axis], 0, axes.large_sizes[axis]);
    if (!is_output && axes.large.size() > 1) func.align_storage(axes.large[0], 16);
  }

  // Gives each stored stage a kernel of its own.
  void spill(TileGroup &tiles) const {
    std::erase_if(tiles.stages, [&](const TileStage &member) {
      if (member.stage.role == Role::pass) schedule_table(member.stage.field, target_);
      return member.stage.role != Role::loop;
    });
  }

  // A thread loads its padded image into registers anyway, so what comes before the first one needs none.
  static void inline_leading_nodes(TileGroup &tiles) {
    const auto first =
        std::ranges::find_if(tiles.stages, [](const TileStage &member) { return !member.is_node(); });
    tiles.stages.erase(tiles.stages.begin(), first);
  }

  const Graph &graph_;
  const LoweredGroup &group_;
  NodeId root_;
  const GraphKnobs &knobs_;
  const Target &target_;
};

}  // namespace

std::vector<Knob> graph_knobs(const Graph &graph, bool on_gpu) {
  std::vector<Knob> knobs;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node &node = graph.nodes[id];
    // A table's worth of elements is not worth tuning.
    if (!is_group(graph, id) || node.type.shape.empty() ||
        (node.type.shape.size() == 1 && node.type.shape[0].is_constant()))
      continue;
    for (Knob knob : group_knobs(graph, id, on_gpu)) {
      knob.name = node.name + "." + knob.name;
      knobs.push_back(knob);
    }
  }
  return knobs;
}

Settings thread_tile_defaults(const Graph &graph) {
  Settings settings;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id)
    if (is_group(graph, id) && graph.nodes[id].type.shape.size() >= 2)
      for (const auto &[name, value] : thread_tile(graph, id))
        settings[graph.nodes[id].name + "." + name] = std::to_string(value);
  return settings;
}

void schedule_graph(const Graph &graph, const LoweredGraph &lowered, const GraphKnobs &knobs,
                    const Target &target) {
  for (const LoweredGroup &group : lowered.groups) {
    const bool is_output = std::ranges::count(graph.outputs, group.nodes.back().id, &Output::node) > 0;
    GroupScheduler(graph, group, knobs, target).schedule(is_output);
  }
  std::optional<Func> scalar;  // the previous one, whose launch the next can share
  for (const Field &copy : lowered.copies) {
    schedule_table(copy, target);
    if (copy.rank() > 0 || !target.has_gpu_feature()) continue;
    if (scalar) Func(copy.func).compute_with(*scalar, Var("block_x"));
    scalar = copy.func;
  }
}

}  // namespace tilewright
