#include <functional>

#include "runtime/reference/filters/families.h"

namespace tilewright {
namespace {

// The element of operand `which` that goes with `index` of the result.
double element(const Evaluation &node, int which, const Index &index) {
  const Array &operand = node.operands[which];
  return operand.number(broadcast_index(operand, index, node.result.rank()));
}

// Stores `value(index)` everywhere, rounded and saturated.
void fill(const Evaluation &node, const std::function<double(const Index &)> &value) {
  for_each_index(node.result.shape(), [&](const Index &index) { store(node.result, index, value(index)); });
}

// The low bits of a sum, difference or product do not depend on whether its operands are signed.
template <typename Unsigned, typename Combine>
void combine_wrapping(const Evaluation &node) {
  const auto bits = [&](const Array &operand, const Index &index) {
    return operand.at<Unsigned>(broadcast_index(operand, index, node.result.rank()));
  };
  for_each_index(node.result.shape(), [&](const Index &index) {
    node.result.at<Unsigned>(index) = Combine{}(bits(node.operands[0], index), bits(node.operands[1], index));
  });
}

// A double holds the exact result for integers of up to 16 bits, and has so many more digits than f16 and f32
// that rounding to it first changes nothing.
template <typename Combine>
void combine(const Evaluation &node) {
  const tw_type type = node.result.type();
  if (type == TW_U32 || type == TW_I32) return combine_wrapping<uint32_t, Combine>(node);
  if (type == TW_I64) return combine_wrapping<uint64_t, Combine>(node);
  fill(node, [&](const Index &i) { return Combine{}(element(node, 0, i), element(node, 1, i)); });
}

}  // namespace

References arithmetic_references() {
  return {{"add", combine<std::plus<>>},
          {"subtract", combine<std::minus<>>},
          {"multiply", combine<std::multiplies<>>}};
}

}  // namespace tilewright
