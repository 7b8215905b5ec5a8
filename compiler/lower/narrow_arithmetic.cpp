#include "compiler/lower/narrow_arithmetic.h"

#include "compiler/codegen/element_types.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/limit_values.h"
#include "compiler/ir/op_spec.h"
#include "compiler/ir/value_ranges.h"

namespace tilewright {
namespace {

using namespace Halide;
using Indices = std::vector<Expr>;

Field cast_field(Type type, const Field &field) {
  if (field.type() == type) return field;
  return define("cast", field.shape, [&](const Indices &index) { return cast(type, field.at(index)); });
}

// Where nothing can wrap, Halide may see signed arithmetic, in which it finds products of pairs and their
// like.
std::optional<Field> plain_arithmetic(const std::string &op, const Operation &node) {
  if (op != "plus" && op != "minus" && op != "times") return std::nullopt;
  const Field result = define(op, node.shape, [&](const Indices &index) {
    const Expr a = node.operands[0].broadcast_at(index), b = node.operands[1].broadcast_at(index);
    return as_data(op == "plus" ? a + b : op == "minus" ? a - b : a * b);
  });
  return may_near_limits(result.at(Indices(result.rank(), 0))) ? std::nullopt : std::optional(result);
}

}  // namespace

NarrowArithmetic::NarrowArithmetic(const Graph &graph) : graph_(graph), types_(find_narrow_types(graph)) {}

// The length of a gradient: u8(sqrt(n)) or u8(floor(sqrt(n))) of an integer needs no correctly rounded root.
std::optional<Field> NarrowArithmetic::byte_root(const Node &node, const Operation &operation) const {
  if (node.op->name != "cast" || node.type.element != TW_U8) return std::nullopt;
  NodeId id = node.operands[0];
  const auto pass_through = [&](const char *op) {
    const Node &step = graph_.nodes[id];
    if (step.op->name != op || step.storage != Storage::inlined) return false;
    id = step.operands[0];
    return true;
  };
  const bool floors = pass_through("floor");
  if (!pass_through("sqrt") || !integers_.contains(id)) return std::nullopt;
  const Field &squares = integers_.at(id);
  return define("root", operation.shape, [&](const Indices &index) {
    const Expr given = squares.at(index);
    const Expr square =
        clamp(saturating_cast<int32_t>(may_near_limits(given) ? opaque(given) : given), 0, greatest_square);
    const Expr root = floor_sqrt(square);
    return as_data(
        cast<uint8_t>(floors ? root : min(root + cast<int32_t>(square > root * root + root), 255)));
  });
}

Field NarrowArithmetic::lower(NodeId id, const Operation &operation) {
  const Node &node = graph_.nodes[id];
  if (const std::optional<Field> root = byte_root(node, operation)) return *root;
  const bool is_cast = node.op->name == "cast";
  const std::optional<tw_type> narrow = types_[id];
  Operation inner = operation;
  if (const std::optional<int> bytes = bytes_in_float(graph_, id))
    wholes_[id] =
        *bytes == 1 ? operation.operands[0] : define("product", operation.shape, [&](const Indices &index) {
          return cast<uint16_t>(wholes_.at(node.operands[0]).at(index)) *
                 cast<uint16_t>(wholes_.at(node.operands[1]).at(index));
        });
  if (sums_whole_floats(graph_, node)) inner.operands[0] = wholes_.at(node.operands[0]);
  for (Field &operand : inner.operands)
    if (narrow && !operand.type().is_bool()) operand = cast_field(halide_type_of(*narrow), operand);
  if (narrow && !is_cast && !inner.type.is_bool()) inner.type = halide_type_of(*narrow);
  if (is_cast && node.storage == Storage::inlined && inner.type.is_float() && inner.type.bits() >= 32 &&
      inner.operands[0].type().is_int_or_uint() && !inner.operands[0].type().is_bool())
    integers_[id] = inner.operands[0];

  if (narrow && is_cast && !inner.type.is_float() && inner.type.can_represent(halide_type_of(*narrow)))
    return cast_field(inner.type, inner.operands[0]);
  const std::optional<Field> plain = narrow ? plain_arithmetic(node.op->name, inner) : std::nullopt;
  const Field result = plain ? *plain : find_algorithm(node.op->name)(inner);
  return narrow ? cast_field(operation.type, result) : result;
}

}  // namespace tilewright
