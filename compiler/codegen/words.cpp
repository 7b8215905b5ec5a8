#include "compiler/codegen/words.h"

#include <bit>
#include <span>

#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

using Bytes = std::array<ByteOfWord, 4>;

// A word that holds the bytes which come from `words`, and the place of each in it; -1 for the others.
struct Gathered {
  Expr word;
  std::array<int, 4> places = {-1, -1, -1, -1};
};

Gathered gathered(const Bytes &bytes, std::span<const Expr> words) {
  Gathered result{words.front()};
  if (words.size() == 1) {
    for (int i = 0; i < 4; ++i)
      if (equal(bytes[i].word, result.word)) result.places[i] = bytes[i].position;
    return result;
  }
  const Gathered low = gathered(bytes, words.first(words.size() / 2)),
                 high = gathered(bytes, words.subspan(words.size() / 2));
  int selector = 0;
  for (int i = 0; i < 4; ++i) {
    if (low.places[i] < 0 && high.places[i] < 0) continue;
    selector |= (low.places[i] >= 0 ? low.places[i] : 4 + high.places[i]) << (4 * i);
    result.places[i] = i;
  }
  result.word = permuted(low.word, high.word, selector);
  return result;
}

// What a packed_word of these elements stands for.
Expr pack(const std::vector<Expr> &elements, const LoadedBytes &bytes) {
  if (elements.size() == 4) {
    Bytes sources;
    for (int i = 0; i < 4; ++i) {
      const auto *promoted = elements[i].as<Cast>();
      const auto *name = (promoted != nullptr ? promoted->value : elements[i]).as<Variable>();
      const auto loaded = name != nullptr ? bytes.find(name->name) : bytes.end();
      sources[i] = loaded != bytes.end() ? loaded->second : ByteOfWord{cast<uint32_t>(elements[i])};
    }
    return word_of(sources);
  }
  Expr word;
  for (int i = 0; i < std::ssize(elements); ++i) {
    const int size = elements[i].type().bits();
    const Expr bits = cast<uint32_t>(reinterpret(UInt(size), elements[i]));
    word = i == 0 ? bits : word | (bits << (i * size));
  }
  return word;
}

// NVIDIA's assembler gives each addition to the multiplier or to the logic unit, so as to even out their work
// over the whole kernel. Were the edges' code all logic, dot products would have to share the multiplier with
// every addition.
Expr pack_by_multiplying(const std::vector<Expr> &elements) {
  const auto half = [&](int first) {
    const auto byte = [&](int index) { return cast<int32_t>(reinterpret<uint8_t>(elements[index])); };
    if (is_const(elements[first + 1])) return cast<uint32_t>(byte(first + 1) * 256 + byte(first));
    return cast<uint32_t>(Call::make(Int(32), "llvm.nvvm.idp2a.u.u",
                                     {256, byte(first + 1), const_false(), byte(first)}, Call::PureExtern));
  };
  return half(2) * 0x10000 + half(0);
}

class DotProductSearch : public IRGraphVisitor {
 public:
  explicit DotProductSearch(const StraightLine &line) {
    for (const Step &step : line.steps)
      if (step.value.defined()) step.value.accept(this);
  }

  bool found = false;

 private:
  using IRGraphVisitor::visit;

  void visit(const Call *op) override {
    found |= op->name.starts_with("llvm.nvvm.idp");
    IRGraphVisitor::visit(op);
  }
};

class WordSpeller : public IRMutator {
 public:
  WordSpeller(const StraightLine &line, const LoadedBytes &bytes)
      : bytes_(bytes), has_dot_products_(DotProductSearch(line).found) {}

 private:
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    if (op->is_intrinsic(Call::promise_clamped)) return mutate(op->args[0]);
    if (op->name != packed_word && op->name != packed_singles) return IRMutator::visit(op);
    const bool multiplies = op->name == packed_singles && op->args.size() == 4 && has_dot_products_;
    return multiplies ? pack_by_multiplying(mutate(op->args)) : pack(mutate(op->args), bytes_);
  }

  const LoadedBytes &bytes_;
  bool has_dot_products_;
};

}  // namespace

Expr permuted(const Expr &low, const Expr &high, int selector) {
  return Call::make(UInt(32), "llvm.nvvm.prmt", {low, high, make_const(UInt(32), selector)},
                    Call::PureExtern);
}

// This is shorter than shifts and masks, and LLVM 21 can mistake those, on the words of one wide load, for a
// byte swap of the first word.
Expr word_of(Bytes bytes) {
  std::vector<Expr> words;
  for (ByteOfWord &byte : bytes) {
    if (!byte.word.defined()) byte = {make_zero(UInt(32))};
    if (std::ranges::none_of(words, [&](const Expr &word) { return equal(word, byte.word); }))
      words.push_back(byte.word);
  }
  const auto [word, places] = gathered(bytes, words);
  if (places == std::array{0, 1, 2, 3}) return word;
  return permuted(word, word, places[0] | places[1] << 4 | places[2] << 8 | places[3] << 12);
}

// No step converts: `n` becomes the digits of a float from 2^23, and the root is rounded down into those of
// another. Between them (n + 1/2) / 2^16 is limited to 1, which is free. The root of n + 1/2 is at least
// 0.0009 from any integer, far more than the error of the instruction and of a scale that stays below 256.
Expr root_in_low_byte(const Expr &n) {
  const auto call = [](const char *name, const std::vector<Expr> &arguments) {
    return Call::make(Float(32), name, arguments, Call::PureExtern);
  };
  const Expr raised = reinterpret<float>(n + std::bit_cast<int32_t>(0x1p23F));
  const Expr share =
      call("llvm.nvvm.saturate.f", {call("llvm.fma.f32", {raised, 0x1p-16F, 0x1p-17F - 0x1p7F})});
  return reinterpret<uint32_t>(
      call("llvm.nvvm.fma.rz.f", {call("llvm.nvvm.sqrt.approx.ftz.f", {share}), 256.0F - 0x1p-11F, 0x1p23F}));
}

void hold_roots_as_floats(StraightLine &line, LoadedBytes &bytes) {
  for (const Step &step : std::exchange(line.steps, {})) {
    if (const Call *root = intrinsic::match(step.value, intrinsic::floor_sqrt))
      bytes[step.name] = {named(line.steps, root_in_low_byte(root->args[0]))};
    line.steps.push_back(step);
  }
}

void spell_out_words(StraightLine &line, const LoadedBytes &bytes) {
  WordSpeller speller(line, bytes);
  for (Step &step : line.steps)
    step = {step.name, speller.mutate(step.value), speller.mutate(step.statement)};
}

}  // namespace tilewright::lowering
