#pragma once

#include "runtime/graph/ir.h"
#include "tools/halide_compile/options.h"
#include "tools/kernel_builder/blueprint.h"

namespace tilewright {

Blueprint blueprint_of(const Graph &graph, const CompileOptions &options);

}  // namespace tilewright
