// The knobs of a graph whose groups are set, with defaults that suit each group's operators and types. A
// group and its knobs are named after its last node.
#pragma once

#include <set>

#include "compiler/ir/op_spec.h"
#include "runtime/pipeline/manifest.h"

namespace tilewright {

// If the group's node joins constant axes into its rows, the length of the shortest piece of a row that
// is worth a vector and comes from one row of those; else 0.
int contiguous_run(const Graph &graph, NodeId group);

// Whether the group's node reduces an axis that lies outside its own rows and columns.
bool reduces_planes(const Graph &graph, NodeId group);

// Whether the group holds so much of users' own stencils that a few pixels at a time fill the registers.
bool is_long_winded(const Graph &graph, NodeId group);

bool has_channels(const ValueType &type);
std::set<OpClass> classes_in(const Graph &graph, NodeId group);
// Whether a stencil of the group has stages in a GPU's shared memory.
bool has_large_stencil(const Graph &graph, NodeId group);

// Whether the group's only stencil has several short passes along each axis, and reads a stored array. A GPU
// then gives each axis a kernel, whose threads keep its passes in registers.
bool goes_axis_by_axis(const Graph &graph, NodeId group);

// The narrow nodes between two stencils, if one is large or the first reads colours as grey; and those that
// goes_axis_by_axis needs. A GPU stores them whole in less time than it takes to compute their halos again.
std::vector<NodeId> nodes_between_stencils(const Graph &graph);

// The run-time knobs of one group, by their short names; and those of all.
std::vector<Knob> group_knobs(const Graph &graph, NodeId id, bool on_gpu);
std::vector<Knob> graph_knobs(const Graph &graph, bool on_gpu);

// Likewise the build-time knobs that shape a GPU thread's block of pixels, at their defaults.
std::map<std::string, int> thread_tile(const Graph &graph, NodeId id);
Settings thread_tile_defaults(const Graph &graph);

}  // namespace tilewright
