#include "compiler/ir/value_ranges.h"

#include <cmath>
#include <numeric>
#include <set>

#include "compiler/ir/axes.h"
#include "compiler/ir/constant.h"
#include "compiler/ir/op_spec.h"

namespace tilewright {
namespace {

// Exact wherever it matters, which is within 32 bits.
struct ValueRange {
  double low = 0, high = 0;

  bool holds(const ValueRange &other) const { return low <= other.low && other.high <= high; }
  ValueRange with(const ValueRange &other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

ValueRange limits_of(tw_type type) {
  return with_element_type(type, []<typename T>(T) -> ValueRange {
    if constexpr (std::is_integral_v<T>)
      return {static_cast<double>(std::numeric_limits<T>::min()),
              static_cast<double>(std::numeric_limits<T>::max())};
    return {-INFINITY, INFINITY};
  });
}

// Of a function that is monotonic in each argument.
template <typename Function>
ValueRange over_corners(const ValueRange &a, const ValueRange &b, Function function) {
  const auto [low, high] = std::minmax(
      {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

ValueRange constant_range(const Node &node) {
  if (node.type.shape.empty()) return {node.attributes.real("value"), node.attributes.real("value")};
  const auto [low, high] = std::ranges::minmax(node.attributes.list("value"));
  return {low, high};
}

// For the operators that give the same in every integer type that holds their operands and their result.
std::optional<ValueRange> arithmetic_range(const Node &node, const std::vector<ValueRange> &x) {
  static const std::set<std::string> comparisons = {"less",          "less_equal", "greater",
                                                    "greater_equal", "equal",      "not_equal"};
  const std::string &op = node.op->name;
  const auto least = [](double a, double b) { return std::min(a, b); };
  const auto greatest = [](double a, double b) { return std::max(a, b); };
  if (op == "plus") return over_corners(x[0], x[1], std::plus());
  if (op == "minus") return over_corners(x[0], x[1], std::minus());
  if (op == "times") return over_corners(x[0], x[1], std::multiplies());
  if (op == "negate") return ValueRange{-x[0].high, -x[0].low};
  if (op == "abs") return ValueRange{0, std::max(-x[0].low, x[0].high)};
  if (op == "minimum") return over_corners(x[0], x[1], least);
  if (op == "maximum") return over_corners(x[0], x[1], greatest);
  if (op == "clamp") return over_corners(over_corners(x[0], x[1], greatest), x[2], least);
  if (op == "select") return x[1].with(x[2]);
  if (op == "floor_divide" && x[1].low > 0)
    return over_corners(x[0], x[1], [](double a, double b) { return std::floor(a / b); });
  if (op == "shift_right" && ValueRange{0, 15}.holds(x[1]))
    return over_corners(x[0], x[1], [](double a, double b) { return std::floor(a / std::exp2(b)); });
  if (comparisons.contains(op)) return ValueRange{0, 1};
  if (op == "cast") return x[0];
  if (op != "fold" || node.attributes.text("combine").starts_with("arg")) return std::nullopt;
  const double terms = node.attributes.text("combine") == "add" ? node.attributes.real("terms") : 1;
  return x[0].with({x[0].low * terms, x[0].high * terms});
}

std::optional<ValueRange> moved_range(const Node &node, const std::vector<ValueRange> &x) {
  static const std::set<std::string> moves = {"slice", "take", "reshape", "permute"};
  if (is_constant(node)) return constant_range(node);
  if (node.op->name == "window") return x[0].with({0, 0});  // of a constant border
  if (moves.contains(node.op->name)) return x[0];
  if (node.op->name != "stack" && node.op->name != "concat") return std::nullopt;
  return std::accumulate(x.begin(), x.end(), x[0],
                         [](const ValueRange &a, const ValueRange &b) { return a.with(b); });
}

}  // namespace

std::optional<int> bytes_in_float(const Graph &graph, NodeId id) {
  const Node &node = graph.nodes[id];
  if (node.type.element != TW_F32 && node.type.element != TW_F64) return std::nullopt;
  const auto is_byte = [&](NodeId operand) {
    const Node &cast = graph.nodes[operand];
    return cast.op->name == "cast" && cast.type == node.type &&
           graph.nodes[cast.operands[0]].type.element == TW_U8 &&
           graph.nodes[cast.operands[0]].storage == Storage::whole;
  };
  if (is_byte(id)) return 1;
  return node.op->name == "times" && std::ranges::all_of(node.operands, is_byte) ? std::optional(2)
                                                                                 : std::nullopt;
}

bool sums_whole_floats(const Graph &graph, const Node &node) {
  if (node.op->name != "box") return false;
  const std::optional<int> bytes = bytes_in_float(graph, node.operands[0]);
  return bytes && (node.type.element == TW_F64 || *bytes == 1 || node.attributes.integer("size") <= 16);
}

std::vector<std::optional<tw_type>> find_narrow_types(const Graph &graph) {
  std::vector<std::optional<tw_type>> types(graph.nodes.size());
  std::vector<ValueRange> ranges;
  std::vector<bool> follows;
  for (const Node &node : graph.nodes) {
    std::vector<ValueRange> operands;
    bool is_whole = true, is_after = has_taps(node.type) || node.op->op_class == OpClass::fold;
    for (const NodeId operand : node.operands) {
      operands.push_back(ranges[operand]);
      is_whole = is_whole && !is_float(graph.nodes[operand].type.element);
      is_after = is_after || follows[operand];
    }
    const std::optional<ValueRange> computed = is_whole ? arithmetic_range(node, operands) : std::nullopt;
    const std::optional<ValueRange> range = computed ? computed : moved_range(node, operands);
    const ValueRange limits = limits_of(node.type.element);
    ranges.push_back(range && !is_float(node.type.element) && limits.holds(*range) ? *range : limits);
    follows.push_back(is_after);
    if (!computed || !is_after) continue;

    ValueRange all = *computed;
    for (const ValueRange &operand : operands) all = all.with(operand);
    const size_t width = element_size(graph.nodes[node.operands.back()].type.element);
    for (const tw_type type : {TW_I32, TW_U16, TW_I16})
      if (element_size(type) < width && limits_of(type).holds(all) &&
          (limits.holds(*computed) || node.op->name == "cast"))
        types[ranges.size() - 1] = type;
  }
  return types;
}

}  // namespace tilewright
