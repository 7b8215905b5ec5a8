#include "schedules/graph_knobs.h"

#include <bit>

#include "compiler/ir/axes.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/value_ranges.h"
#include "runtime/array/element.h"
#include "schedules/tiles.h"

namespace tilewright {
namespace {

// Of the rows under a stencil, which share a CPU's L2 cache with its passes.
constexpr int window_bytes = 384 << 10;

bool is_group(const Graph &graph, NodeId id) {
  const Node &node = graph.nodes[id];
  return node.storage == Storage::whole && node.op->op_class != OpClass::source &&
         node.op->op_class != OpClass::scan && node.op->op_class != OpClass::sweep;
}

std::set<NodeId> members_of(const Graph &graph, NodeId group) {
  std::set<NodeId> members = {group};
  for (NodeId id = group; id >= 0; --id)
    if (members.contains(id))
      for (const NodeId operand : graph.nodes[id].operands)
        if (graph.nodes[operand].storage != Storage::whole) members.insert(operand);
  return members;
}

bool any_member(const Graph &graph, NodeId group, bool (*test)(const Graph &, const Node &)) {
  return std::ranges::any_of(members_of(graph, group),
                             [&](NodeId id) { return test(graph, graph.nodes[id]); });
}

std::set<NodeId> stencils_in(const Graph &graph, NodeId group) {
  std::set<NodeId> stencils = members_of(graph, group);
  std::erase_if(stencils, [&](NodeId id) { return !is_stencil(graph.nodes[id]); });
  return stencils;
}

bool transposes(const Graph &graph, NodeId group) {
  return any_member(graph, group, tilewright::transposes);
}

bool resizes(const Graph &graph, NodeId group) {
  return any_member(graph, group, tilewright::resizes);
}

bool warps_colours(const Graph &graph, NodeId group) {
  const ValueType &type = graph.nodes[group].type;
  return has_channels(type) && type.element == TW_U8 && !resizes(graph, group) && !transposes(graph, group) &&
         any_member(graph, group,
                    [](const Graph &, const Node &node) { return node.op->op_class == OpClass::resample; });
}

// Whether both sides follow from a parameter whose default is the side of a small picture.
bool is_sized_by_parameter(const Graph &graph, NodeId id) {
  constexpr double shortest = 128, longest = 512;
  const auto follows = [&](const Dim &side) {
    std::set<NodeId> sources = {side.node};
    for (NodeId source = side.node; source >= 0; --source) {
      const Node &node = graph.nodes[source];
      if (!sources.contains(source)) continue;
      if (node.op->name == "param" && node.attributes.values.contains("default") &&
          node.attributes.real("default") >= shortest && node.attributes.real("default") <= longest)
        return true;
      sources.insert(node.operands.begin(), node.operands.end());
    }
    return false;
  };
  const std::vector<Dim> &shape = graph.nodes[id].type.shape;
  return shape.size() >= 2 && follows(shape[0]) && follows(shape[1]);
}

// Whether it is one image that can't occupy a large GPU with four pixels to a thread.
bool is_small_image(const Graph &graph, NodeId id) {
  const std::vector<Dim> &shape = graph.nodes[id].type.shape;
  return pixel_rank(graph.nodes[id].type) == 2 &&
         (is_sized_by_parameter(graph, id) || (shape[0].is_constant() && shape[1].is_constant() &&
                                               shape[0].constant * shape[1].constant <= 1 << 19));
}

// In bytes.
int widest_stored_pixel(const Graph &graph, NodeId group) {
  int64_t widest = 1;
  for (const NodeId id : members_of(graph, group)) {
    const ValueType &type = graph.nodes[id].type;
    const int64_t channels = std::max<int64_t>(interleaved_channels(type), 1);
    if (graph.nodes[id].storage != Storage::inlined)
      widest = std::max(widest, channels * static_cast<int64_t>(element_size(type.element)));
  }
  return static_cast<int>(widest);
}

// Of all the group's stencils: the widest radius, whether each is separable, and whether any is laborious.
Radius window_of(const Graph &graph, NodeId group) {
  Radius window{.is_separable = true};
  for (const NodeId id : members_of(graph, group)) {
    const Node &node = graph.nodes[id];
    if (!is_stencil(node)) continue;
    const Radius radius = node.op->radius(node.attributes);
    window = {std::max(window.x, radius.x), std::max(window.y, radius.y),
              window.is_separable && radius.is_separable, window.is_laborious || radius.is_laborious};
  }
  return window;
}

int widest_radius(const Graph &graph, NodeId group) {
  const Radius window = window_of(graph, group);
  return std::max(window.x, window.y);
}

bool is_large_and_separable(const Graph &graph, NodeId group) {
  return has_large_stencil(graph, group) && window_of(graph, group).is_separable;
}

// Whether a group of small stencils takes bytes to pixels of at most so many, and so leaves a thread
// registers to spare.
bool is_light_stencil(const Graph &graph, NodeId group, int bytes = 1) {
  const std::set<NodeId> members = members_of(graph, group);
  const auto is_byte = [&](NodeId id) {
    return members.contains(id) || std::ranges::all_of(graph.nodes[id].type.shape, &Dim::is_constant) ||
           graph.nodes[id].type.element == TW_U8;
  };
  return widest_stored_pixel(graph, group) <= bytes && std::ranges::all_of(members, [&](NodeId id) {
           const Node &node = graph.nodes[id];
           const Radius radius = is_stencil(node) ? node.op->radius(node.attributes) : Radius{};
           return std::max(radius.x, radius.y) <= (radius.is_separable ? 2 : 1) &&
                  node.storage != Storage::shared && std::ranges::all_of(node.operands, is_byte);
         });
}

}  // namespace

std::set<OpClass> classes_in(const Graph &graph, NodeId group) {
  std::set<OpClass> classes;
  for (const NodeId id : members_of(graph, group)) {
    const Node &node = graph.nodes[id];
    const OpClass kind = node.op->op_class;
    if (kind != OpClass::stencil) classes.insert(kind == OpClass::lookup ? OpClass::resample : kind);
    if (is_stencil(node) || node.group != no_node) classes.insert(OpClass::stencil);
  }
  return classes;
}

int contiguous_run(const Graph &graph, NodeId group) {
  constexpr int64_t shortest = 8;
  const Node &node = graph.nodes[group];
  if (!node.attributes.values.contains("from") || node.attributes.integer("flat") != 0 ||
      node.attributes.list("to").back() != 1 || interleaved_channels(node.type) > 0)
    return 0;
  const std::vector<Dim> &joined = graph.nodes[node.operands[0]].type.shape;
  int64_t run = 1;
  for (int back = 1; back < node.attributes.list("from").back() && run < shortest; ++back)
    run *= joined.end()[-back].constant;
  return run >= shortest ? static_cast<int>(run) : 0;
}

bool reduces_planes(const Graph &graph, NodeId group) {
  const Node &node = graph.nodes[group];
  if (node.op->op_class != OpClass::axis_reduction) return false;
  const RegionMap map = region_map(graph, node, 0);
  const int rank = static_cast<int>(node.type.shape.size()) - (interleaved_channels(node.type) > 0 ? 1 : 0);
  return rank >= 2 && map.size() > node.type.shape.size() &&
         std::ranges::find(map, no_axis, &AxisRead::along) - map.begin() <= rank - 2;
}

bool is_long_winded(const Graph &graph, NodeId group) {
  constexpr int most_nodes = 48;
  const std::set<NodeId> members = members_of(graph, group);
  return std::ranges::any_of(members, [&](NodeId id) { return has_taps(graph.nodes[id].type); }) &&
         std::ranges::count_if(members, [&](NodeId id) { return !graph.nodes[id].type.shape.empty(); }) >
             most_nodes;
}

bool has_channels(const ValueType &type) {
  return interleaved_channels(type) > 1;
}

bool has_large_stencil(const Graph &graph, NodeId group) {
  return widest_radius(graph, group) >= least_radius_for_shared_passes;
}

bool goes_axis_by_axis(const Graph &graph, NodeId group) {
  constexpr int widest_in_registers = 9;
  const std::set<NodeId> stencils = stencils_in(graph, group);
  if (stencils.size() != 1) return false;
  const Node &node = graph.nodes[*stencils.begin()];
  const Radius radius = node.op->radius(node.attributes);
  return radius.has_many_passes && radius.x <= widest_in_registers && node.storage != Storage::shared &&
         graph.nodes[node.operands[0]].storage == Storage::whole;
}

std::vector<NodeId> nodes_between_stencils(const Graph &graph) {
  std::set<NodeId> between;
  struct Fused {
    int radius = 0;  // the widest; 0 for no stencil
    bool merges_channels = false;
  };
  std::vector<Fused> fused;  // of what each node would be computed with
  for (const Node &node : graph.nodes) {
    const Radius radius = is_stencil(node) ? node.op->radius(node.attributes) : Radius{};
    const int own = std::max(radius.x, radius.y);
    Fused before;
    for (const NodeId operand : node.operands) {
      before.radius = std::max(before.radius, fused[operand].radius);
      before.merges_channels |= fused[operand].merges_channels ||
                                (fused[operand].radius == 0 && has_channels(graph.nodes[operand].type) &&
                                 has_plain_pixels(node.type) && !has_channels(node.type));
    }
    const bool is_parted =
        own > 0 && before.radius > 0 &&
        (std::max(own, before.radius) >= least_radius_for_shared_passes || before.merges_channels);
    if ((is_parted || radius.has_many_passes) &&
        element_size(graph.nodes[node.operands[0]].type.element) <= 2) {
      between.insert(node.operands[0]);
      before = fused[node.operands[0]] = {};
    }
    const bool stays_near = is_stencil(node) || node.op->op_class == OpClass::pointwise ||
                            node.op->op_class == OpClass::view || node.op->op_class == OpClass::fold;
    fused.push_back(stays_near ? Fused{std::max(own, before.radius), before.merges_channels} : Fused{});
  }
  return {between.begin(), between.end()};
}

std::vector<Knob> group_knobs(const Graph &graph, NodeId id, bool on_gpu) {
  const std::set<OpClass> classes = classes_in(graph, id);
  const bool iterates = classes.contains(OpClass::iteration);
  const bool is_local = classes.contains(OpClass::stencil) || classes.contains(OpClass::resample);
  if (on_gpu) {
    // The more that a thread reads from other rows, the squarer its warp should be.
    if (classes.contains(OpClass::axis_reduction)) return {{"block_x", 2, 256, 64}, {"block_y", 1, 32, 2}};
    const bool is_square = classes.contains(OpClass::stencil)
                               ? !is_large_and_separable(graph, id) && !goes_axis_by_axis(graph, id) &&
                                     !is_light_stencil(graph, id, 2)
                               : is_local && !resizes(graph, id) && !warps_colours(graph, id);
    const int threads = 128, across = iterates || transposes(graph, id) ? 8 : is_square ? 16 : 32;
    return {{"block_x", 2, 256, across}, {"block_y", 1, 32, threads / across}};
  }
  // A transposed copy of the tile must stay in the cache.
  if (transposes(graph, id)) return {{"tile_x", 64, 16384, 256}, {"tile_y", 1, 256, 128}};
  if (classes.contains(OpClass::axis_reduction))
    return {{"tile_x", 256, 16384, reduces_planes(graph, id) ? 1024 : 4096},
            {"tile_y", 1, 256, reduces_planes(graph, id) ? 8 : 1}};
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
  if (classes.contains(OpClass::axis_reduction)) return {{"columns", 1}, {"rows", 1}};
  if (window_of(graph, id).is_laborious) return {{"columns", 1}, {"rows", 1}};
  if (contiguous_run(graph, id) > 0 && bytes == 1) return {{"columns", 4}, {"rows", 4}};
  if (is_long_winded(graph, id)) return {{"columns", 2}, {"rows", 1}};
  if (goes_axis_by_axis(graph, id))
    return {{"columns", 4}, {"rows", is_small_image(graph, id) ? 1 : is_colour ? 8 : 16}};
  if (is_large_and_separable(graph, id)) {
    const int pixel = widest_stored_pixel(graph, id);
    if (pixel <= 2) return {{"columns", 4}, {"rows", 8}};
    if (any_member(graph, id, sums_whole_floats)) return {{"columns", 4}, {"rows", 2}};
    if (pixel > 4) return {{"columns", 2}, {"rows", 4}};
  }
  // With two pixels in a register, a thread of sixteen would spend a third of its time on addresses.
  // The halo of two stencils wants more rows, and with three, those would not fit.
  if (classes.contains(OpClass::stencil) && is_light_stencil(graph, id))
    return {{"columns", 8}, {"rows", stencils_in(graph, id).size() == 2 ? 8 : 4}};
  if (classes.contains(OpClass::stencil)) return {{"columns", 4}, {"rows", is_colour ? 2 : 4}};
  if (transposes(graph, id)) return {{"columns", bytes == 1 && !is_colour ? 8 : 4}, {"rows", 4}};
  // A warp's loads from one row of the result fall in the fewest lines of the cache.
  if (warps_colours(graph, id)) return {{"columns", 1}, {"rows", 4}};
  // A shrink waits for scattered loads, which more threads hide.
  if (bytes == 1 && is_colour && resizes(graph, id) && is_small_image(graph, id))
    return {{"columns", 1}, {"rows", 1}};
  const bool is_wide = bytes >= 4 && (is_colour || classes.contains(OpClass::resample));
  const bool is_narrow = bytes == 1 && !is_colour && !classes.contains(OpClass::resample);
  return {{"columns", is_wide ? 2 : is_narrow ? 8 : 4}, {"rows", is_colour ? 1 : 2}};
}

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

}  // namespace tilewright
