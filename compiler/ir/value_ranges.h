// The values that integer nodes can take, as far as the graph shows.
#pragma once

#include <optional>

#include "compiler/ir/ir.h"

namespace tilewright {

// For each node that can be computed in a narrower type than its integer operands have, that type. Sums along
// axes are i64 in the language, but those of a window seldom need more than 16 bits. Only what follows from a
// window or a fold is narrowed: Halide does as much for other arithmetic, which starts from narrow types.
std::vector<std::optional<tw_type>> find_narrow_types(const Graph &graph);

// 1 for a float that is a stored byte, and 2 for the product of two such.
std::optional<int> bytes_in_float(const Graph &graph, NodeId id);
// Whether a node adds up windows of those, with no rounding, so that it may add them as integers.
bool sums_whole_floats(const Graph &graph, const Node &node);

}  // namespace tilewright
