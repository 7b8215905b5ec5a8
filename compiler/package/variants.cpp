#include "compiler/package/variants.h"

#include "compiler/ir/axes.h"
#include "compiler/ir/ir_text.h"
#include "compiler/ir/op_spec.h"
#include "compiler/passes/group_for_fusion.h"
#include "runtime/array/error.h"
#include "schedules/graph_knobs.h"

namespace tilewright {
namespace {

constexpr int longest_thread_tile = 16;

const std::map<std::string, Storage> storages = {{"inline", Storage::inlined},
                                                 {"tile", Storage::tile},
                                                 {"shared", Storage::shared},
                                                 {"whole", Storage::whole}};

bool has_store_knob(const Graph &graph, NodeId id) {
  const Node &node = graph.nodes[id];
  return !node.type.shape.empty() && node.op->op_class != OpClass::source && !is_always_stored(node) &&
         !has_taps(node.type) && std::ranges::count(graph.outputs, id, &Output::node) == 0;
}

Settings with(Settings variant, const Settings &changes) {
  for (auto &[name, value] : variant)
    if (changes.contains(name)) value = changes.at(name);
  return variant;
}

// Multiplies the sides of each group's thread tile, as far as they may go.
Settings rescaled(const Settings &variant, double columns, double rows) {
  Settings changes;
  for (const auto &[name, old] : variant)
    if (name.ends_with(".columns") || name.ends_with(".rows")) {
      const double side = std::stoi(old) * (name.ends_with(".rows") ? rows : columns);
      changes[name] = std::to_string(std::clamp(static_cast<int>(side), 1, longest_thread_tile));
    }
  return changes;
}

std::vector<Settings> changes_to_try(const Graph &graph, bool on_gpu, const Settings &first) {
  std::vector<Settings> changes;
  Settings moved;
  for (const Node &node : graph.nodes)
    if (node.group != no_node)
      moved[node.name + ".store"] = node.storage == Storage::tile ? "shared" : "tile";
  if (on_gpu)
    changes = {rescaled(first, 2, 1),   rescaled(first, 1, 2),   moved,
               rescaled(first, 0.5, 1), rescaled(first, 1, 0.5), rescaled(first, 2, 2)};
  for (const Node &node : graph.nodes) {
    if (node.group != no_node || node.op->op_class == OpClass::resample)
      changes.push_back({{node.name + ".store", "whole"}});
    if (node.group != no_node) changes.push_back({{node.name + ".store", "inline"}});
  }
  changes.push_back({{"store", "whole"}});
  return changes;
}

// Equal for variants that would compile to the same kernels.
std::string effect_of(const Graph &graph, Settings variant) {
  const std::string groups = print_ir(grouped_as(graph, variant));
  std::erase_if(variant, [](const auto &setting) { return setting.first.ends_with("store"); });
  return groups + describe(variant);
}

}  // namespace

std::vector<Settings> propose_variants(const Graph &graph, const std::string &target, const Settings &pinned,
                                       int count) {
  const bool on_gpu = target != "cpu";
  Settings first = {{"store", "auto"}};
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id)
    if (has_store_knob(graph, id)) first[graph.nodes[id].name + ".store"] = "auto";
  if (on_gpu) {
    for (const NodeId id : nodes_between_stencils(graph))
      first = with(first, {{graph.nodes[id].name + ".store", "whole"}});
    first.merge(thread_tile_defaults(grouped_as(graph, with(first, pinned))));
  }
  first = with(first, pinned);

  std::vector<Settings> variants = {first};
  std::set<std::string> effects = {effect_of(graph, first)};
  for (const Settings &changes : changes_to_try(grouped_as(graph, first), on_gpu, first)) {
    if (std::ssize(variants) == count) break;
    const Settings variant = with(with(first, changes), pinned);
    if (effects.insert(effect_of(graph, variant)).second) variants.push_back(variant);
  }
  return variants;
}

Graph grouped_as(Graph graph, const Settings &variant) {
  const auto refuse = [&](const std::string &name, const std::string &expected) {
    throw Error("the knob " + name + " is " + variant.at(name) + ", expected " + expected, Failure::usage);
  };
  std::map<std::string, Storage> pinned;
  for (const auto &[name, value] : variant) {
    if (name == "store") {
      if (value != "auto" && value != "whole") refuse(name, "auto or whole");
    } else if (name.ends_with(".store")) {
      if (value != "auto" && !storages.contains(value)) refuse(name, "auto, inline, tile, shared or whole");
      if (value != "auto") pinned[name.substr(0, name.rfind('.'))] = storages.at(value);
    } else if (const int64_t size = parse_integer(value).value_or(0);
               size < 1 || size > longest_thread_tile) {
      refuse(name, "an integer from 1 to " + std::to_string(longest_thread_tile));
    }
  }
  if (variant.at("store") == "whole")
    for (const Node &node : graph.nodes) pinned.emplace(node.name, Storage::whole);
  group_for_fusion(graph, pinned);
  return graph;
}

}  // namespace tilewright
