// Runs a node's algorithm in the cheapest arithmetic that gives the same result.
#pragma once

#include "compiler/lower/operation.h"

namespace tilewright {

class NarrowArithmetic {
 public:
  explicit NarrowArithmetic(const Graph &graph);

  // Nodes come in their order.
  Field lower(NodeId id, const Operation &operation);

 private:
  std::optional<Field> byte_root(const Node &node, const Operation &operation) const;

  const Graph &graph_;
  std::vector<std::optional<tw_type>> types_;
  std::map<NodeId, Field> integers_;  // what each conversion to a float is of
  std::map<NodeId, Field> wholes_;    // the floats of bytes_in_float, as u8 or u16
};

}  // namespace tilewright
