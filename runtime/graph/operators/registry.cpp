#include <algorithm>

#include "runtime/graph/operators/declare.h"

namespace tilewright {

const std::vector<OpSpec> &all_operators() {
  static const OpSpecs all = join_families({filter_operators, geometry_operators, language_operators});
  return all;
}

const OpSpec *find_operator(std::string_view name) {
  const OpSpecs &all = all_operators();
  const auto found = std::find_if(all.begin(), all.end(), [&](const OpSpec &op) { return op.name == name; });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace tilewright
