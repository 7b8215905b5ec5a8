#include "runtime/graph/ir.h"

#include <set>

#include "runtime/array/element.h"
#include "runtime/graph/op_spec.h"

namespace tilewright {

int64_t Attributes::integer(const std::string &name) const {
  return std::get<int64_t>(values.at(name));
}

double Attributes::real(const std::string &name) const {
  const Attribute &value = values.at(name);
  if (const auto *whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  return std::get<double>(value);
}

const std::string &Attributes::text(const std::string &name) const {
  return std::get<std::string>(values.at(name));
}

tw_type Attributes::type(const std::string &name) const {
  return type_from_name(text(name)).value();
}

const std::vector<double> &Attributes::list(const std::string &name) const {
  return std::get<std::vector<double>>(values.at(name));
}

bool is_host_scalar(const Graph &graph, NodeId id) {
  std::vector<NodeId> pending{id};
  std::set<NodeId> seen;
  while (!pending.empty()) {
    const Node &node = graph.nodes[pending.back()];
    pending.pop_back();
    if (!node.type.shape.empty() || node.op->name == "input") return false;
    if (node.op->op_class == OpClass::source) continue;
    if (node.op->op_class != OpClass::pointwise) return false;
    for (const NodeId operand : node.operands)
      if (seen.insert(operand).second) pending.push_back(operand);
  }
  return true;
}

}  // namespace tilewright
