#include <bit>

#include "schedules/lowering/passes.h"
#include "schedules/lowering/straight_line.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int word_bytes = 4, widest_bytes = 16;

// Row strides and the offsets of shared arrays are aligned often enough to be worth assuming.
bool is_usually_aligned(const Expr &atom) {
  const auto *variable = atom.as<Variable>();
  return variable != nullptr && (variable->name.find(".stride.") != std::string::npos ||
                                 variable->name.find("shared_offset") != std::string::npos);
}

int64_t round_down(int64_t value, int multiple) {
  return value & -static_cast<int64_t>(multiple);
}

// The elements of one buffer whose indices differ by constants.
struct Run {
  std::string buffer;
  Type type;
  Polynomial base;
  bool shared = false;
  std::map<int64_t, Expr> elements;  // by offset: the name of a loaded value, or the value to store

  // The most bytes that `base` is a multiple of, if the usual assumptions hold.
  int alignment() const {
    int64_t bytes = widest_bytes;
    for (const auto &[monomial, coefficient] : base.terms)
      if (shared || std::ranges::none_of(monomial, is_usually_aligned)) {
        const bool offset = shared && std::ranges::any_of(monomial, is_usually_aligned);
        bytes = std::min(bytes, offset ? word_bytes : (coefficient & -coefficient) * type.bytes());
      }
    return static_cast<int>(bytes);
  }

  // The index of the access of `bytes` at element `offset`, counted in units of `unit` bytes.
  Expr aligned_index(int64_t offset, int bytes, int unit, Assumptions &assumptions) const {
    if (!shared) assumptions.divisible(device_address(buffer), bytes);
    const int elements_a_unit = unit / type.bytes(), elements_an_access = bytes / type.bytes();
    Polynomial index{.constant = offset / elements_a_unit};
    for (auto [monomial_key, coefficient] : base.terms) {
      Polynomial::Monomial monomial = monomial_key;
      const auto stride = std::ranges::find_if(monomial, is_usually_aligned);
      const auto own = static_cast<int>(std::gcd<int64_t>(coefficient, elements_an_access));
      if (own < elements_an_access) assumptions.divisible(*stride, elements_an_access / own);
      const int divisor = elements_a_unit / std::min(own, elements_a_unit);
      if (divisor > 1) *stride = *stride >> std::countr_zero(static_cast<unsigned>(divisor));
      index.terms[monomial] += coefficient * divisor / elements_a_unit;
    }
    return index.to_expr();
  }
};

// How an access of some size is written for Halide's GPU back ends, which know 4, 8 and 4 x 4 bytes.
struct Access {
  Type type;
  Expr index;
  ModulusRemainder alignment;

  Access(const Run &run, int64_t offset, int bytes, Assumptions &assumptions)
      : type(bytes == widest_bytes ? UInt(32, 4) : UInt(bytes * 8)),
        index(run.aligned_index(offset, bytes, type.bytes(), assumptions)),
        alignment(type.lanes(), 0) {
    if (type.is_vector()) index = Ramp::make(index, 1, type.lanes());
  }
};

class Widener : public IRMutator {
 public:
  Widener(StraightLine &line, const Definitions &definitions,
          const std::map<std::string, MemoryType> &memories, Assumptions &assumptions)
      : definitions_(definitions), memories_(memories), assumptions_(assumptions) {
    const Stmt whole = line.to_statement();
    use_ = buffers_used_in(whole);
    local_names_ = names_bound_in(whole);
    std::vector<Step> middle;
    for (const Step &step : line.steps) {
      if (step.value.defined())
        middle.push_back({step.name, mutate(step.value)});
      else if (const auto *store = step.statement.as<Store>(); store == nullptr || !defer(*store, middle))
        middle.push_back({.statement = mutate(step.statement)});
    }
    for (const auto &[key, run] : loads_) emit_loads(run);
    steps_.insert(steps_.end(), middle.begin(), middle.end());
    for (const auto &[key, run] : stores_) emit_stores(run);
    line.steps = std::move(steps_);
  }

  LoadedBytes bytes;

 private:
  using Runs = std::map<Expr, Run, IRDeepCompare>;
  using IRMutator::visit;

  // The place of an element in its run, or null if the access has to stay as it is.
  Expr *find_element(Runs &runs, const std::string &buffer, Type type, const Expr &index,
                     const Expr &predicate) {
    const auto memory = memories_.find(buffer);
    const bool shared = memory != memories_.end() && memory->second == MemoryType::GPUShared;
    if (conditional_ || (memory != memories_.end() && !shared) || use_.allocated.contains(buffer) ||
        (use_.loaded.contains(buffer) && use_.stored.contains(buffer) && !shared) || type.is_vector() ||
        type.is_bool() || type.bytes() > word_bytes || !is_const_one(predicate) ||
        !is_index_arithmetic(index, local_names_))
      return nullptr;
    const Polynomial form = Polynomial::of(index, definitions_);
    const Run fresh{buffer, type, {form.terms}, shared};
    if (fresh.alignment() < word_bytes) return nullptr;
    const Expr key = Call::make(type, buffer, {form.variable_part()}, Call::PureExtern);
    return &runs.try_emplace(key, fresh).first->second.elements[form.constant];
  }

  bool defer(const Store &store, std::vector<Step> &steps) {
    Expr *element = find_element(stores_, store.name, store.value.type(), store.index, store.predicate);
    if (element == nullptr) return false;
    steps.push_back({unique_name('v'), mutate(store.value)});
    *element = Variable::make(store.value.type(), steps.back().name);
    return true;
  }

  Expr visit(const Load *op) override {
    Expr *element = find_element(loads_, op->name, op->type, op->index, op->predicate);
    if (element == nullptr) return IRMutator::visit(op);
    if (!element->defined()) *element = Variable::make(op->type, unique_name('v'));
    return *element;
  }
  Expr visit(const Call *op) override {
    const ScopedValue<bool> inside(conditional_, conditional_ || op->is_intrinsic(Call::if_then_else));
    return IRMutator::visit(op);
  }
  Stmt visit(const IfThenElse *op) override {
    const ScopedValue<bool> inside(conditional_, true);
    return IRMutator::visit(op);
  }
  // An atomic update reads and writes one element of its own buffer, which must stay in place.
  Stmt visit(const Atomic *op) override {
    for (const std::string &name : buffers_used_in(op).stored) use_.allocated.insert(name);
    return IRMutator::visit(op);
  }

  Expr named(const Expr &value) {
    steps_.push_back({unique_name('w'), value});
    return Variable::make(value.type(), steps_.back().name);
  }

  // A load may cover unused bytes only between used ones or in the same aligned word, so it cannot fault.
  void emit_loads(const Run &run) {
    const int size = run.type.bytes(), per_word = word_bytes / size;
    const int64_t begin = round_down(run.elements.begin()->first, per_word);
    const int64_t end = round_down(run.elements.rbegin()->first, per_word) + per_word;
    for (auto element = run.elements.begin(); element != run.elements.end();) {
      int count = run.alignment() / size;
      while (round_down(element->first, count) < begin || round_down(element->first, count) + count > end)
        count /= 2;
      const int64_t first = round_down(element->first, count);
      const Access access(run, first, count * size, assumptions_);
      const Expr loaded = named(Load::make(access.type, run.buffer, access.index, {}, {},
                                           const_true(access.type.lanes()), access.alignment));
      std::vector<Expr> words;
      for (int i = 0; i < count / per_word; ++i)
        words.push_back(named(access.type.is_vector() ? Shuffle::make_extract_element(loaded, i)
                                                      : cast<uint32_t>(loaded >> (32 * i))));
      for (; element != run.elements.end() && element->first < first + count; ++element) {
        const std::string &name = element->second.as<Variable>()->name;
        const Expr &word = words[(element->first - first) / per_word];
        const auto position = static_cast<int>((element->first - first) % per_word);
        const Expr bits = cast(UInt(size * 8), word >> (position * size * 8));
        steps_.push_back({name, reinterpret(run.type, bits)});
        if (run.type == UInt(8)) bytes[name] = {word, position};
      }
    }
  }

  static Expr packed_word(const Run &run, int64_t first) {
    Expr word;
    for (int i = 0; i < word_bytes / run.type.bytes(); ++i) {
      const Expr bits = cast<uint32_t>(reinterpret(UInt(run.type.bits()), run.elements.at(first + i)));
      word = i == 0 ? bits : word | (bits << (i * run.type.bits()));
    }
    return word;
  }

  void emit_stores(const Run &run) {
    const int size = run.type.bytes(), per_word = word_bytes / size;
    const auto covers = [&](int64_t first, int count) {
      return first % count == 0 &&
             std::distance(run.elements.find(first), run.elements.lower_bound(first + count)) == count;
    };
    for (auto element = run.elements.begin(); element != run.elements.end();) {
      const int64_t first = element->first;
      int count = run.alignment() / size;
      while (count > 1 && (count < per_word || !covers(first, count))) count /= 2;
      Stmt store;
      if (count == 1) {
        store = Store::make(run.buffer, element->second, Polynomial{run.base.terms, first}.to_expr(), {},
                            const_true(), {});
      } else {
        const Access access(run, first, count * size, assumptions_);
        std::vector<Expr> words;
        for (int i = 0; i < count; i += per_word) words.push_back(packed_word(run, first + i));
        const Expr value = words.size() == 2 ? cast<uint64_t>(words[0]) | (cast<uint64_t>(words[1]) << 32)
                                             : Shuffle::make_concat(words);
        store = Store::make(run.buffer, value, access.index, {}, const_true(access.type.lanes()),
                            access.alignment);
      }
      steps_.push_back({.statement = store});
      std::advance(element, count);
    }
  }

  const Definitions &definitions_;
  const std::map<std::string, MemoryType> &memories_;
  Assumptions &assumptions_;
  BufferUse use_;
  std::set<std::string> local_names_;
  bool conditional_ = false;
  Runs loads_, stores_;
  std::vector<Step> steps_;
};

}  // namespace

LoadedBytes widen_accesses(StraightLine &line, const Definitions &definitions,
                           const std::map<std::string, MemoryType> &memories, Assumptions &assumptions) {
  return Widener(line, definitions, memories, assumptions).bytes;
}

}  // namespace tilewright::lowering
