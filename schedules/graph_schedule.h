// Schedules a graph by the classes of its operators and the roles of their stages.
#pragma once

#include "generators/graph/lowering.h"
#include "runtime/pipeline/manifest.h"

namespace tilewright {

// The run-time knobs of a graph whose groups are set. Each is named after a group's node.
std::vector<Knob> graph_knobs(const Graph &graph, bool on_gpu);

// The build-time knobs that shape a GPU thread's block of pixels, at their defaults.
Settings thread_tile_defaults(const Graph &graph);

struct GraphKnobs {
  std::map<std::string, Halide::Expr> run_time;  // a knob that is not here has its default
  Settings build_time;
};

void schedule_graph(const Graph &graph, const LoweredGraph &lowered, const GraphKnobs &knobs,
                    const Halide::Target &target);

}  // namespace tilewright
