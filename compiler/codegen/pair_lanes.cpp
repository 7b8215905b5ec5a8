// A register holds two values, each plus its bias, as low + 65536 * high. Sums and multiples of such words
// are those of their halves, modulo 2^32: a half may borrow from the other on the way, so long as the result
// fits.
#include <bit>

#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/match_lanes.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

Expr in_both_halves(int64_t number) {
  return make_const(UInt(32), uint64_t{static_cast<uint32_t>(number * 0x10001)});
}

Expr plus(const Expr &word, int64_t number) {
  return number == 0 ? word : word + in_both_halves(number);
}

// Writes the line anew from its statements backwards, so that it has only the forms of a value that are read.
class Writer : public IRMutator {
 public:
  Writer(const ValueGraph &graph, std::map<int, Pair> homes)
      : graph_(graph), homes_(std::move(homes)), segments_(graph.boundaries.size() + 1) {}

  void write(StraightLine &line) {
    std::vector<Step> statements(graph_.boundaries.size());
    for (size_t index = 0; index < statements.size(); ++index)
      if (const Boundary &boundary = graph_.boundaries[index]; !boundary.general_prologue)
        statements[index].statement = mutate(boundary.statement);
    for (size_t index = statements.size(); index-- > 0;) {
      const Boundary &boundary = graph_.boundaries[index];
      if (!boundary.general_prologue) continue;
      std::vector<Step> prologue = *boundary.general_prologue;
      if (forks_.contains(boundary.array))
        for (Step &step : prologue) step.statement = mutate(step.statement);
      statements[index] =
          fork(boundary.array)
              .branch(line, mutate(boundary.statement.as<IfThenElse>()->condition), {}, prologue);
    }
    line.steps.clear();
    for (size_t index = 0; index < statements.size(); ++index) {
      line.steps.insert(line.steps.end(), segments_[index].begin(), segments_[index].end());
      line.steps.push_back(statements[index]);
    }
  }

 private:
  using IRMutator::visit;

  Fork &fork(const std::string &array) { return forks_.try_emplace(array, UInt(32)).first->second; }

  Expr scalar(int id) {
    const Value &value = graph_.values[id];
    if (const auto home = homes_.find(id); home != homes_.end()) {
      const Expr word = computed(home->second);
      const bool is_low = id == home->second[0];
      if (value.bias() == 0 || !Int(16).can_represent(value.range))
        return cast<int32_t>(is_low ? word & 0xffff : word >> 16) - static_cast<int>(value.bias());
      // Without the bias, which LLVM then never adds, the high half is one short where the low is negative.
      const Expr plain = plus(word, -value.bias());
      return is_low ? cast<int32_t>(reinterpret<int16_t>(cast<uint16_t>(plain)))
                    : reinterpret<int32_t>(plain + 0x8000) >> 16;
    }
    if (const auto known = scalars_.find(id); known != scalars_.end()) return known->second;
    Expr result = value.operation == Operation::forked
                      ? cast<int32_t>(fork(value.array).add(scalar(value.operands[0]), mutate(value.general)))
                      : mutate(value.expr);
    if (!value.name.empty()) {
      segments_[value.segment].push_back({value.name, result});
      result = Variable::make(result.type(), value.name);
    }
    return scalars_[id] = result;
  }

  // A word that holds the value's low byte.
  ByteOfWord low_byte(int id) {
    const Value &value = graph_.values[id];
    if (value.byte) return {mutate(value.byte->word), value.byte->position};
    if (value.expr.as<Div>() != nullptr && value.operands.size() == 2)
      if (const std::optional<ByteOfWord> byte = quotient_byte(value)) return *byte;
    const auto home = homes_.find(id);
    if (home == homes_.end() || value.bias() != 0) return {cast<uint32_t>(scalar(id))};
    return {computed(home->second), id == home->second[0] ? 0 : 2};
  }

  // A byte of the dividend or of a multiple of it, which needs no shift.
  std::optional<ByteOfWord> quotient_byte(const Value &quotient) {
    const int dividend = quotient.operands[0];
    const ConstantInterval &range = graph_.values[dividend].range;
    const int64_t divisor = graph_.values[quotient.operands[1]].range.min;
    if (range.min < 0) return std::nullopt;
    if (homes_.contains(dividend) && divisor == 256) return half_of(dividend)[1];
    if (quotient.is_operation()) return std::nullopt;
    if (divisor == 0x10000) return ByteOfWord{cast<uint32_t>(scalar(dividend)), 2};
    const int64_t factor = ((1 << 24) + divisor - 1) / divisor;
    if ((factor * divisor - (1 << 24)) * range.max >= 1 << 24) return std::nullopt;
    return ByteOfWord{cast<uint32_t>(scalar(dividend)) * make_const(UInt(32), factor), 3};
  }

  // The two bytes of the value plus its bias.
  std::array<ByteOfWord, 2> half_of(int id) {
    const Value &value = graph_.values[id];
    if (value.byte) return {low_byte(id)};
    const auto home = homes_.find(id);
    if (home == homes_.end() && value.expr.as<Div>() != nullptr && value.operands.size() == 2 &&
        value.bias() == 0 && graph_.values[value.operands[1]].range.min == 0x10000) {
      const Expr dividend = cast<uint32_t>(scalar(value.operands[0]));
      return {ByteOfWord{dividend, 2}, ByteOfWord{dividend, 3}};
    }
    const Expr word = home != homes_.end() ? computed(home->second)
                                           : cast<uint32_t>(scalar(id) + static_cast<int>(value.bias()));
    const int first = home != homes_.end() && id != home->second[0] ? 2 : 0;
    return {ByteOfWord{word, first}, ByteOfWord{word, first + 1}};
  }

  // Any two values of one shape, each plus `bias`.
  Expr both(const Pair &pair, int64_t bias) {
    const Value &value = graph_.values[pair[0]];
    if (value.operation == Operation::constant) return in_both_halves(value.range.min + bias);
    if (const auto home = homes_.find(pair[0]); home != homes_.end() && home->second == pair)
      return plus(computed(pair), bias - value.bias());
    if (!words_.contains(pair)) {
      const auto low = half_of(pair[0]), high = half_of(pair[1]);
      words_[pair] = named(segments_[std::max(value.segment, graph_.values[pair[1]].segment)],
                           word_of({low[0], low[1], high[0], high[1]}));
    }
    return plus(words_[pair], bias - value.bias());
  }

  Expr computed(const Pair &pair) {
    if (!words_.contains(pair)) {
      const Expr word = compute(graph_.values[pair[0]], graph_.values[pair[1]]);
      words_[pair] = named(segments_[graph_.values[pair[0]].segment], word);
    }
    return words_[pair];
  }

  Expr compute(const Value &low, const Value &high) {
    const auto source = [&](int index) -> const Value & { return graph_.values[low.operands[index]]; };
    const auto operand = [&](int index, int64_t bias) {
      return both({low.operands[index], high.operands[index]}, bias);
    };
    const int64_t bias = low.bias();
    switch (low.operation) {
      case Operation::add:
        return plus(operand(0, 0) + operand(1, 0), bias);
      case Operation::subtract:
        return plus(operand(0, 0) - operand(1, 0), bias);
      case Operation::scale:
        return plus(
            operand(0, 0) * make_const(UInt(32), uint64_t{static_cast<uint32_t>(source(1).range.min)}), bias);
      case Operation::halve: {
        const int shift = std::countr_zero(static_cast<uint64_t>(source(1).range.min));
        const Expr word = operand(0, 0);
        return shift == 8 ? word_of({ByteOfWord{word, 1}, {}, {word, 3}, {}})
                          : (word >> shift) & in_both_halves(0xffff >> shift);
      }
      case Operation::least:
      case Operation::greatest: {
        const int64_t common = std::max(source(0).bias(), source(1).bias());
        return plus(extreme_halves(low.operation == Operation::least, operand(0, common), operand(1, common)),
                    bias - common);
      }
      case Operation::magnitude: {
        const Expr word = operand(0, 0), middle = in_both_halves(low.range.max);
        return extreme_halves(false, middle + word, middle - word) - middle;
      }
      case Operation::choose: {
        const Expr mask = permuted(plus(operand(1, 0) - operand(0, 0), 0x7fff), in_both_halves(0), 0xbb99);
        return (operand(2, bias) & mask) | (operand(3, bias) & ~mask);
      }
      default: {
        const auto general = [&](const Value &value) { return cast<uint32_t>(mutate(value.general)); };
        return fork(low.array).add(operand(0, bias), plus(general(low) + (general(high) << 16), bias));
      }
    }
  }

  Expr visit(const Variable *op) override {
    const std::optional<int> id = graph_.find(op);
    return id ? scalar(*id) : op;
  }
  Expr visit(const Call *op) override {
    if (const std::optional<int> id = graph_.find(op)) return scalar(*id);
    if (op->name != packed_word || op->args.size() == 1) return IRMutator::visit(op);
    std::array<ByteOfWord, 4> bytes;
    for (size_t i = 0; i < op->args.size(); ++i) {
      const auto *narrowed = op->args[i].as<Cast>();
      const std::optional<int> id = narrowed != nullptr && narrowed->value.type() == Int(32)
                                        ? graph_.find(narrowed->value)
                                        : std::nullopt;
      if (!id || (op->args.size() == 2 && graph_.values[*id].bias() != 0) || op->args[i].type().is_float())
        return IRMutator::visit(op);
      if (op->args.size() == 4)
        bytes[i] = low_byte(*id);
      else
        std::ranges::copy(half_of(*id), bytes.begin() + static_cast<ptrdiff_t>(2 * i));
    }
    return word_of(bytes);
  }

  const ValueGraph &graph_;
  std::map<int, Pair> homes_;
  std::vector<std::vector<Step>> segments_;
  std::map<int, Expr> scalars_;
  std::map<Pair, Expr> words_;
  std::map<std::string, Fork> forks_;  // by the array that each replaces
};

}  // namespace

void pair_lanes(StraightLine &line, const LoadedBytes &bytes) {
  const ValueGraph graph = ValueGraph::of(line, bytes);
  if (std::map<int, Pair> homes = match_lanes(graph); !homes.empty())
    Writer(graph, std::move(homes)).write(line);
}

}  // namespace tilewright::lowering
