#include "compiler/package/graph_blueprint.h"

#include "compiler/package/batched_ports.h"
#include "compiler/package/c_source.h"
#include "compiler/package/graph_generator.h"
#include "compiler/package/graph_sizes.h"
#include "compiler/package/variants.h"
#include "runtime/array/error.h"
#include "runtime/pipeline/graph_manifest.h"
#include "runtime/pipeline/schedule_file.h"
#include "schedules/graph_knobs.h"

namespace tilewright {
namespace {

// Variants group the graph differently, and so have different run-time knobs. A target has them all.
void collect_knobs(const Graph &graph, bool on_gpu, const std::vector<Settings> &variants,
                   std::vector<Knob> &knobs) {
  for (const Settings &variant : variants)
    for (const Knob &knob : graph_knobs(grouped_as(graph, variant), on_gpu))
      if (knobs.size() < TW_MAX_KNOBS && std::ranges::count(knobs, knob.name, &Knob::name) == 0)
        knobs.push_back(knob);
}

TargetSpace space_of(const Graph &graph, const std::string &target, const CompileOptions &options,
                     const std::vector<ScheduleEntry> &entries) {
  TargetSpace space{.variants = propose_variants(graph, target, options.knobs, options.variants)};
  std::vector<Settings> wanted = space.variants;
  for (const ScheduleEntry &entry : entries)
    if (entry.target == target) wanted.push_back(variant_of(space, entry));
  collect_knobs(graph, target != "cpu", wanted, space.knobs);
  for (Knob &knob : space.knobs) {
    if (!options.knobs.contains(knob.name)) continue;
    const std::string &text = options.knobs.at(knob.name);
    const int64_t value = parse_integer(text).value_or(0);
    if (value < knob.min || value > knob.max)
      throw Error("the knob " + knob.name + " is " + text + ", expected " + std::to_string(knob.min) +
                      " to " + std::to_string(knob.max),
                  Failure::usage);
    knob.default_value = static_cast<int>(value);
  }
  return space;
}

void check_knob_names(const Manifest &manifest, const Settings &given) {
  std::set<std::string> names;
  for (const auto &[target, space] : manifest.targets) {
    for (const Knob &knob : space.knobs) names.insert(knob.name);
    for (const auto &[name, value] : space.variants.front()) names.insert(name);
  }
  std::string list;
  for (const std::string &name : names) list += (list.empty() ? "" : ", ") + name;
  // A group that has been fused away keeps its knobs, which then do nothing.
  const auto unknown = std::ranges::find_if(given, [&](const auto &knob) {
    const auto has_it = [&](const auto &target) { return is_of_another_variant(target.second, knob.first); };
    return !names.contains(knob.first) && std::ranges::none_of(manifest.targets, has_it);
  });
  if (unknown != given.end())
    throw Error(manifest.name + " has no knob " + unknown->first + "; it has " + list, Failure::usage);
}

}  // namespace

Blueprint blueprint_of(const Graph &graph, const CompileOptions &options) {
  Blueprint blueprint{.manifest = manifest_of(graph), .symbol = "pipeline"};
  Manifest &manifest = blueprint.manifest;
  if (options.emit == "static" || options.emit == "cmake") {
    check_c_name(manifest.name);
    blueprint.symbol = manifest.name;
  }
  std::vector<ScheduleEntry> entries;
  if (!options.schedule.empty()) entries = read_schedule_file(options.schedule).schedules;
  for (const std::string &target : options.targets)
    manifest.targets[target] = space_of(graph, target, options, entries);
  check_knob_names(manifest, options.knobs);
  bake_schedules(manifest, entries, options.schedule);

  blueprint.make_generator = [graph, targets = manifest.targets](const Halide::GeneratorContext &context,
                                                                 const Settings &variant) {
    const Halide::Target &target = context.target();
    const char *name = !target.has_gpu_feature()                  ? "cpu"
                       : target.has_feature(Halide::Target::CUDA) ? "cuda"
                                                                  : "opencl";
    return make_graph_generator(context, grouped_as(graph, variant), targets.at(name).knobs, variant);
  };
  blueprint.input_name = generator_name;
  blueprint.reversed_axes = true;
  blueprint.late_passes.is_graph = true;
  blueprint.batched_ports = batched_ports(graph);
  blueprint.arch = options.arch.empty() ? host_arch() : options.arch;
  // Only operators have code for VBMI, so a generator is spared that level.
  blueprint.cpu_levels.insert(blueprint.cpu_levels.begin(), TW_CPU_VBMI);
  if (options.cpu != "all") blueprint.cpu_levels = {cpu_level_named(options.cpu)};
  blueprint.failure_advice =
      "this is a fault in Tilewright, not in the graph. --knob store=whole may avoid it; TILEWRIGHT_DEBUG=1 "
      "shows the "
      "details for a report";
  add_size_code(graph, blueprint);
  return blueprint;
}

}  // namespace tilewright
