// Which of a thread's values share a register.
#pragma once

#include "compiler/codegen/value_graph.h"

namespace tilewright::lowering {

// The values in a register's low and high half.
using Pair = std::array<int, 2>;

// The pair that each value is computed in, for those that gain by it.
std::map<int, Pair> match_lanes(const ValueGraph &graph);

}  // namespace tilewright::lowering
