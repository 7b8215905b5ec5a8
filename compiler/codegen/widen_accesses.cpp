#include <bit>
#include <numeric>

#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/read_ahead.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int word_bytes = 4, widest_bytes = 16;

// Row strides are aligned often enough to be worth assuming.
bool is_usually_aligned(const Expr &atom) {
  const auto *variable = atom.as<Variable>();
  return variable != nullptr && variable->name.find(".stride.") != std::string::npos;
}

int64_t round_down(int64_t value, int multiple) {
  return value & -static_cast<int64_t>(multiple);
}

struct Element {
  Expr value;     // the name of a loaded value, or the value to store
  Expr anywhere;  // the loaded value, or the store's predicate, for a thread that may assume nothing
};

// The elements of one buffer whose indices differ by constants.
struct Run {
  std::string buffer;
  Type type;
  Polynomial base;
  bool shared = false;
  std::map<int64_t, Element> elements;  // by offset

  // The most bytes that `base` is a multiple of, if the usual assumptions hold.
  int alignment() const {
    int64_t bytes = widest_bytes;
    for (const auto &[monomial, coefficient] : base.terms)
      if (shared || std::ranges::none_of(monomial, is_usually_aligned)) {
        const bool is_row = shared && std::ranges::any_of(monomial, is_usually_aligned);
        bytes = std::min(bytes, is_row ? word_bytes : (coefficient & -coefficient) * type.bytes());
      }
    return static_cast<int>(bytes);
  }

  // The bytes of the aligned load that takes the element at `offset`. It may cover unused bytes only between
  // used ones or in the same aligned word, so it cannot fault.
  int load_bytes(int64_t offset) const {
    const int per_word = word_bytes / type.bytes();
    const int64_t begin = round_down(elements.begin()->first, per_word);
    const int64_t end = round_down(elements.rbegin()->first, per_word) + per_word;
    int count = alignment() / type.bytes();
    while (round_down(offset, count) < begin || round_down(offset, count) + count > end) count /= 2;
    return count * type.bytes();
  }
  int widest_load() const {
    int widest = word_bytes;
    for (const auto &[offset, element] : elements) widest = std::max(widest, load_bytes(offset));
    return widest;
  }

  // The index of element `offset` in units of `unit` bytes, where `base` is assumed a multiple of `bytes`.
  // Indices that assume the same have all their arithmetic in common.
  Expr aligned_index(int64_t offset, int bytes, int unit, Assumptions &assumptions) const {
    if (!shared) assumptions.divisible(device_address(buffer), bytes);
    const int elements_an_access = bytes / type.bytes();
    Polynomial index;
    for (auto [monomial_key, coefficient] : base.terms) {
      Polynomial::Monomial monomial = monomial_key;
      const auto stride = std::ranges::find_if(monomial, is_usually_aligned);
      const auto own = static_cast<int>(std::gcd<int64_t>(coefficient, elements_an_access));
      if (const int divisor = elements_an_access / own; divisor > 1) {
        assumptions.divisible(*stride, divisor);
        *stride = *stride >> std::countr_zero(static_cast<unsigned>(divisor));
      }
      index.terms[monomial] += coefficient / own;
    }
    return index.factored() * (bytes / unit) + static_cast<int>(offset * type.bytes() / unit);
  }
};

// How an access of some size is written for Halide's GPU back ends, which know 4, 8 and 4 x 4 bytes.
struct Access {
  Type type;
  Expr index;
  ModulusRemainder alignment;

  Access(const Run &run, int64_t offset, int bytes, int base_bytes, Assumptions &assumptions)
      : type(bytes == widest_bytes ? UInt(32, 4) : UInt(bytes * 8)),
        index(run.aligned_index(offset, base_bytes, type.bytes(), assumptions)),
        alignment(type.lanes(), 0) {
    if (type.is_vector()) index = Ramp::make(index, 1, type.lanes());
  }
};

Expr element_of_word(const Expr &word, Type type, int64_t position) {
  return reinterpret(type, cast(UInt(type.bits()), word >> static_cast<int>(position * type.bits())));
}

class Widener : public IRMutator {
 public:
  Widener(StraightLine &line, const Widening &widening, Assumptions &assumptions)
      : widening_(widening), assumptions_(assumptions) {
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
    if (widening.serves_all_threads) wide_loads_ = {words_.branch(line, assumptions.all(), wide_loads_, {})};
    run_step("read_ahead", [&] { emit_prefetches(); });
    steps_.insert(steps_.begin(), wide_loads_.begin(), wide_loads_.end());
    steps_.insert(steps_.end(), middle.begin(), middle.end());

    for (const auto &[key, run] : stores_) emit_stores(run);
    if (!wide_stores_.empty()) {
      const Stmt wide = Block::make(wide_stores_);
      steps_.push_back(
          {.statement = widening.serves_all_threads
                            ? IfThenElse::make(assumptions.all(), wide, Block::make(single_stores_))
                            : wide});
    }
    line.steps = std::move(steps_);
  }

  LoadedBytes bytes;

 private:
  using Runs = std::map<Expr, Run, IRDeepCompare>;
  using IRMutator::visit;

  // The place of an element in its run, or null if the access has to stay as it is.
  Element *find_element(Runs &runs, const std::string &buffer, Type type, const Expr &index,
                        const Expr &anywhere) {
    const auto memory = widening_.memories.find(buffer);
    const bool is_own = memory != widening_.memories.end(),
               shared = is_own && memory->second == MemoryType::GPUShared;
    if (conditional_ || (is_own && !shared) || use_.allocated.contains(buffer) ||
        (use_.loaded.contains(buffer) && use_.stored.contains(buffer) && !(shared && widening_.is_ours)) ||
        type.is_vector() || type.is_bool() || type.bytes() > word_bytes ||
        !is_index_arithmetic(index, local_names_))
      return nullptr;
    const Polynomial form = Polynomial::of(index, widening_.definitions);
    const Run fresh{buffer, type, {form.terms}, shared};
    // A user's kernel has no borders to be spared, and a second form of the same load only costs registers.
    if (!widening_.is_ours && fresh.alignment() == type.bytes() && type.bytes() == word_bytes) return nullptr;
    if (fresh.alignment() < word_bytes) {
      remark("elements of " + stage_of(buffer) +
             " are accessed singly: a thread's first one may not start a word");
      return nullptr;
    }
    // Two reads of an element differ at an edge if their borders do.
    for (int twin = 0;; ++twin) {
      const Expr key = Call::make(type, buffer, {form.variable_part(), twin}, Call::PureExtern);
      Element &element = runs.try_emplace(key, fresh).first->second.elements[form.constant];
      if (!element.anywhere.defined()) element.anywhere = anywhere;
      if (!widening_.serves_all_threads || equal(element.anywhere, anywhere)) return &element;
    }
  }

  bool defer(const Store &store, std::vector<Step> &steps) {
    const Call *forms = intrinsic::match(store.predicate, two_forms);
    if (forms == nullptr && !is_const_one(store.predicate)) return false;
    Element *element = find_element(stores_, store.name, store.value.type(), store.index,
                                    forms != nullptr ? forms->args[1] : store.predicate);
    if (element == nullptr) return false;
    element->value = mutate(store.value);
    if (!element->value.as<Variable>()) element->value = named(steps, element->value);
    return true;
  }

  // Undefined if the load has to stay as it is.
  Expr joined(const Load *load, const Expr &anywhere) {
    if (load == nullptr || !is_const_one(load->predicate)) return {};
    Element *element = find_element(loads_, load->name, load->type, load->index, anywhere);
    if (element == nullptr) return {};
    if (!element->value.defined()) element->value = Variable::make(load->type, unique_name('v'));
    return element->value;
  }
  Expr visit(const Load *op) override {
    const Expr value = joined(op, op);
    return value.defined() ? value : IRMutator::visit(op);
  }
  Expr visit(const Call *op) override {
    if (op->name == two_forms) {
      const Expr value = joined(op->args[0].as<Load>(), op->args[1]);
      return value.defined() ? value : op->args[1];
    }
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

  // The `part` of each element in the word that starts at element `first`; zero for one that the run lacks.
  static std::vector<Expr> parts_of_word(const Run &run, int64_t first, Expr Element::*part) {
    std::vector<Expr> parts;
    for (int i = 0; i < word_bytes / run.type.bytes(); ++i) {
      const auto element = run.elements.find(first + i);
      parts.push_back(element == run.elements.end() ? make_zero(run.type) : element->second.*part);
    }
    return parts;
  }

  void emit_loads(const Run &run) {
    const int size = run.type.bytes(), per_word = word_bytes / size, widest = run.widest_load();
    std::map<int64_t, Expr> words;  // by their first element
    for (auto element = run.elements.begin(); element != run.elements.end();) {
      const int count = run.load_bytes(element->first) / size;
      const int64_t first = round_down(element->first, count);
      const Access access(run, first, count * size, widest, assumptions_);
      const Expr loaded = named(wide_loads_, Load::make(access.type, run.buffer, access.index, {}, {},
                                                        const_true(access.type.lanes()), access.alignment));
      for (int i = 0; i < count / per_word; ++i) {
        Expr word = access.type.is_vector() ? Shuffle::make_extract_element(loaded, i)
                                            : cast<uint32_t>(loaded >> (32 * i));
        if (widening_.serves_all_threads)
          word = words_.add(word, Call::make(UInt(32), packed_singles,
                                             parts_of_word(run, first + i * per_word, &Element::anywhere),
                                             Call::PureExtern));
        words[first + int64_t{i} * per_word] = named(steps_, word);
      }
      for (; element != run.elements.end() && element->first < first + count; ++element) {
        const std::string &name = element->second.value.as<Variable>()->name;
        const int64_t start = round_down(element->first, per_word);
        const Expr &word = words[start];
        const auto position = static_cast<int>(element->first - start);
        steps_.push_back({name, element_of_word(word, run.type, position)});
        if (run.type == UInt(8)) bytes[name] = {word, position, words[start - per_word]};
      }
    }
  }

  void emit_prefetches() {
    std::vector<RowRead> reads;
    for (const auto &[key, run] : loads_) {
      if (run.shared) continue;
      const int64_t middle = std::midpoint(run.elements.begin()->first, run.elements.rbegin()->first);
      const int size = run.type.bytes();
      reads.push_back({run.buffer, size, run.base,
                       run.aligned_index(round_down(middle, word_bytes / size), run.widest_load(), word_bytes,
                                         assumptions_)});
    }
    if (const Stmt prefetches = read_ahead_of(reads); prefetches.defined())
      wide_loads_.push_back({.statement = IfThenElse::make(assumptions_.all(), prefetches)});
  }

  void emit_stores(const Run &run) {
    const int size = run.type.bytes(), per_word = word_bytes / size;
    const auto covers = [&](int64_t first, int count) {
      return first % count == 0 &&
             std::distance(run.elements.find(first), run.elements.lower_bound(first + count)) == count;
    };
    const auto single = [&](int64_t offset, const Expr &value, const Expr &predicate) {
      return Store::make(run.buffer, value, Polynomial{run.base.terms, offset}.factored(), {}, predicate, {});
    };
    for (auto element = run.elements.begin(); element != run.elements.end();) {
      const int64_t first = element->first;
      int count = run.alignment() / size;
      while (count > 1 && (count < per_word || !covers(first, count))) count /= 2;
      std::vector<Expr> words;
      if (count == 1) {
        wide_stores_.push_back(single(first, element->second.value, const_true()));
      } else {
        const Access access(run, first, count * size, count * size, assumptions_);
        for (int i = 0; i < count; i += per_word)
          words.push_back(
              named(steps_, Call::make(UInt(32), packed_word, parts_of_word(run, first + i, &Element::value),
                                       Call::PureExtern)));
        const Expr value = words.size() == 2 ? cast<uint64_t>(words[0]) | (cast<uint64_t>(words[1]) << 32)
                                             : Shuffle::make_concat(words);
        wide_stores_.push_back(Store::make(run.buffer, value, access.index, {},
                                           const_true(access.type.lanes()), access.alignment));
      }
      // Taking the elements out of the words again keeps fewer registers in use.
      for (int i = 0; i < count; ++i, ++element) {
        const Expr value = words.empty() ? element->second.value
                                         : element_of_word(words[i / per_word], run.type, i % per_word);
        single_stores_.push_back(single(first + i, value, element->second.anywhere));
      }
    }
  }

  const Widening &widening_;
  Assumptions &assumptions_;
  BufferUse use_;
  std::set<std::string> local_names_;
  bool conditional_ = false;
  Runs loads_, stores_;
  Fork words_{UInt(32)};
  std::vector<Step> wide_loads_, steps_;
  std::vector<Stmt> wide_stores_, single_stores_;
};

}  // namespace

LoadedBytes widen_accesses(StraightLine &line, const Widening &widening, Assumptions &assumptions) {
  return Widener(line, widening, assumptions).bytes;
}

}  // namespace tilewright::lowering
