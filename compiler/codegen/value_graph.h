// The integer arithmetic of a promoted StraightLine as a graph, with the range of every value.
#pragma once

#include "compiler/codegen/straight_line.h"

namespace tilewright::lowering {

// What a value is, if it can be computed in one half of a register. Otherwise it is `other`.
enum class Operation {
  other,
  constant,
  add,
  subtract,
  scale,  // by the second operand, a constant
  halve,  // as often as dividing by the second operand does
  least,
  greatest,
  magnitude,
  choose,  // the third operand if the first is less than the second, else the fourth
  forked,  // the operand in the interior, and else `general`
};

struct Value {
  Operation operation = Operation::other;
  std::vector<int> operands;
  Halide::Internal::ConstantInterval range;
  // As the line has it, but for a `value_tag` around each operand that has no name.
  Halide::Expr expr;
  std::string name;
  std::optional<ByteOfWord> byte;  // if it was loaded as one
  // Of a `forked`: what it is at an edge, and the array that carries it.
  Halide::Expr general;
  std::string array;
  bool fits_in_halves = false;  // of the operations, only a `forked` may not
  int segment = 0;              // how many statements come before it
  int depth = 0;                // more than that of every operation which it depends on
  // Values of one shape are computed alike, between the same statements, and never one from another.
  int shape = 0;
  std::vector<int> reads;  // of an `other`: the values that `expr` mentions

  bool is_operation() const { return operation > Operation::constant; }
  // What a half holds beyond the value, so that it is never negative.
  int64_t bias() const { return std::max<int64_t>(-range.min, 0); }
};

// A statement that ends a segment.
struct Boundary {
  Halide::Internal::Stmt statement;
  // If it is a Fork's branch whose interior side only passes values on: what the other side does first.
  std::optional<std::vector<Step>> general_prologue;
  std::string array;
  std::vector<int> reads;  // unless it is such a branch
};

// The halves of `least` and `greatest` stay below this, where an f16's bits are ordered as an integer's are.
constexpr int64_t ordered_halves = 0x7c00;

struct ValueGraph {
  // A call of this name stands for the value whose index is its argument.
  static constexpr const char *value_tag = "tw_value";

  std::vector<Value> values;  // operands first
  std::map<std::string, int> names;
  std::vector<Boundary> boundaries;

  static ValueGraph of(const StraightLine &line, const LoadedBytes &bytes);

  // The value that a tag or a name stands for.
  std::optional<int> find(const Halide::Expr &expr) const;
};

}  // namespace tilewright::lowering
