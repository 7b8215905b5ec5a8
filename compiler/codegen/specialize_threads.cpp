#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// The most stores and loads in a fast body.
constexpr int64_t unroll_budget = 1024, load_budget = 4096;
// Inside two loops that stay, pixels share no loads, and LLVM takes minutes to choose that many addresses.
constexpr int64_t share_inside_two_loops = 8;
// And the most trips of a loop that a schedule has not marked as short.
constexpr int64_t longest_unrolled_loop = 64;

constexpr std::string_view short_tag = "tw_short_";
constexpr std::string_view fill_tag = "_fill";

std::optional<int64_t> trip_count(const For &loop) {
  if (loop.name.find(long_loop) != std::string::npos) return std::nullopt;
  const size_t tag = loop.name.find(short_tag);
  const auto extent = as_const_int(simplify(loop.extent));
  // An axis of constant size may be shorter than a thread's tile.
  if (tag != std::string::npos)
    return std::min<int64_t>(std::stoi(loop.name.substr(tag + short_tag.size())), extent.value_or(INT64_MAX));
  const bool is_short = loop.for_type == ForType::Serial && extent > 0 && extent <= longest_unrolled_loop;
  return is_short ? extent : std::nullopt;
}

// What a statement would be with all its loops unrolled.
class Survey : public IRVisitor {
 public:
  explicit Survey(const Stmt &statement) { statement.accept(this); }
  explicit Survey(const Expr &expr) { expr.accept(this); }

  bool is_within_budget(int kept_loops) const {
    const int64_t share = kept_loops < 2 ? 1 : share_inside_two_loops;
    return stores * share <= unroll_budget && loads * share <= load_budget;
  }

  int64_t stores = 0, loads = 0;
  bool is_blocked = false;  // by something that no budget would unroll
  bool has_loop = false, has_border = false, has_branch = false;

 private:
  using IRVisitor::visit;

  void visit(const For *op) override {
    const auto trips = trip_count(*op);
    has_loop = true;
    is_blocked |= !trips;
    const ScopedValue<int64_t> inside(copies_, std::min(copies_ * trips.value_or(1), unroll_budget + 1));
    IRVisitor::visit(op);
  }
  void visit(const IfThenElse *op) override {
    has_branch = true;
    IRVisitor::visit(op);
  }
  void visit(const Load *op) override {
    loads += copies_;
    IRVisitor::visit(op);
  }
  void visit(const Store *op) override {
    stores += copies_;
    is_blocked |= op->value.type().is_vector();
    IRVisitor::visit(op);
  }
  void visit(const Call *op) override {
    is_blocked |= op->is_intrinsic(Call::gpu_thread_barrier) || op->name == intrinsic::loop_while;
    has_border |= op->name == intrinsic::border_index;
    IRVisitor::visit(op);
  }

  int64_t copies_ = 1;
};

// The general body unrolls only innermost loops. Were it all unrolled, it would be most of the code, and its
// registers, not the fast body's, would limit how many threads run at once.
class Unroller : public IRMutator {
 public:
  explicit Unroller(bool innermost_only) : innermost_only_(innermost_only) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    if (innermost_only_ && Survey(op->body).has_loop) return IRMutator::visit(op);
    Stmt body = mutate(op->body);
    if (!is_const(op->extent) && !is_fill_loop(*op))
      body = IfThenElse::make(Variable::make(Int(32), op->name) < op->min + op->extent, body);
    return unroll(*op, body, trip_count(*op).value_or(0));
  }

  bool innermost_only_;
};

// Removes each border and guard that can be tested before the body starts, and assumes it instead.
class EdgeRemover : public IRMutator {
 public:
  EdgeRemover(const Stmt &body, const Definitions &definitions, Assumptions &assumptions)
      : local_names_(names_bound_in(body)), definitions_(definitions), assumptions_(assumptions) {}

  // What is left of `condition` once its comparisons are assumed.
  Expr assume(const Expr &condition) {
    if (const auto *both = condition.as<And>()) return simplify(assume(both->a) && assume(both->b));
    const auto *less = condition.as<LT>();
    const auto *at_most = condition.as<LE>();
    if ((less == nullptr && at_most == nullptr) || !is_index_arithmetic(condition, local_names_))
      return condition;
    const Expr excess = less != nullptr ? less->a - less->b + 1 : at_most->a - at_most->b;
    const Polynomial form = Polynomial::of(excess, definitions_);
    if (form.terms.empty()) return make_bool(form.constant <= 0);
    assumptions_.at_most_zero(form);
    return const_true();
  }

 private:
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    Expr result = IRMutator::visit(op);
    const Call *call = intrinsic::match(result, intrinsic::border_index);
    if (call == nullptr || !is_index_arithmetic(result, local_names_)) return result;
    const Expr &index = call->args[0];
    return is_const_one(assume(0 <= index && index < call->args[1])) ? index : result;
  }
  Stmt visit(const IfThenElse *op) override {
    if (op->else_case.defined()) return IRMutator::visit(op);
    return IfThenElse::make(assume(mutate(op->condition)), mutate(op->then_case));
  }
  Stmt visit(const Store *op) override {
    return Store::make(op->name, mutate(op->value), mutate(op->index), op->param,
                       assume(mutate(op->predicate)), op->alignment);
  }

  std::set<std::string> local_names_;
  const Definitions &definitions_;
  Assumptions &assumptions_;
};

// Gives both forms of each load through a border, and of each store's predicate.
class EdgeMarker : public IRMutator {
 public:
  EdgeMarker(const Stmt &body, const Definitions &definitions, Assumptions &assumptions)
      : local_names_(names_bound_in(body)), remover_(body, definitions, assumptions) {}

 private:
  using IRMutator::visit;

  static Expr both(const Expr &interior, const Expr &anywhere) {
    return Call::make(anywhere.type(), two_forms, {interior, anywhere}, Call::Extern);
  }
  bool follows_border(const Expr &index) const {
    return Survey(index).has_border && is_index_arithmetic(index, local_names_);
  }

  Expr visit(const Load *op) override {
    return follows_border(op->index) ? both(remover_.mutate(op), op) : IRMutator::visit(op);
  }
  // A constant border.
  Expr visit(const Select *op) override {
    const auto *load = (is_const(op->true_value) ? op->false_value : op->true_value).as<Load>();
    if (load != nullptr && (is_const(op->true_value) || is_const(op->false_value)) &&
        follows_border(op->condition) && follows_border(load->index))
      if (const Expr interior = simplify(remover_.mutate(op)); interior.as<Load>() != nullptr)
        return both(interior, op);
    return IRMutator::visit(op);
  }
  // Where the kind of border is known only at run time, Halide names the load before it selects.
  Stmt visit(const LetStmt *op) override {
    const auto *store = op->body.as<Store>();
    const auto *choice = store != nullptr ? store->value.as<Select>() : nullptr;
    const bool is_border = op->value.as<Load>() != nullptr && choice != nullptr &&
                           is_const(choice->true_value) && follows_border(choice->condition);
    return is_border ? mutate(substitute(op->name, op->value, op->body)) : IRMutator::visit(op);
  }
  Stmt visit(const Store *op) override {
    const bool is_assumed = !is_const_one(op->predicate) && is_const_one(remover_.assume(op->predicate));
    return Store::make(op->name, mutate(op->value), mutate(op->index), op->param,
                       is_assumed ? both(const_true(), op->predicate) : op->predicate, op->alignment);
  }

  std::set<std::string> local_names_;
  EdgeRemover remover_;
};

// Computes each border once, and those of a general branch only there.
class BorderNamer : public IRMutator {
 public:
  static Stmt apply(const Stmt &statement, const std::set<std::string> &local_names) {
    BorderNamer namer(local_names);
    Stmt result = namer.mutate(statement);
    for (const auto &[call, name] : namer.names_) result = LetStmt::make(name, call, result);
    return result;
  }

 private:
  explicit BorderNamer(const std::set<std::string> &local_names) : local_names_(local_names) {}
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    if (op->name != intrinsic::border_index || !is_index_arithmetic(op, local_names_))
      return IRMutator::visit(op);
    const auto [entry, added] = names_.try_emplace(op);
    if (added) entry->second = unique_name("border");
    return Variable::make(op->type, entry->second);
  }
  Stmt visit(const IfThenElse *op) override {
    if (!op->else_case.defined()) return IRMutator::visit(op);
    return IfThenElse::make(op->condition, op->then_case, apply(op->else_case, local_names_));
  }

  const std::set<std::string> &local_names_;
  std::map<Expr, std::string, IRDeepCompare> names_;
};

// An index that is already inside needs no second border.
class BorderMerger : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    const Call *inner =
        op->name == intrinsic::border_index ? intrinsic::match(op->args[0], op->name.c_str()) : nullptr;
    return inner != nullptr && equal(inner->args[1], op->args[1]) ? mutate(op->args[0])
                                                                  : IRMutator::visit(op);
  }
};

// What widen_accesses does with the accesses that it can't join.
void keep_general_forms(StraightLine &line) {
  class Chooser : public IRMutator {
    using IRMutator::visit;
    Expr visit(const Call *op) override { return op->name == two_forms ? op->args[1] : IRMutator::visit(op); }
  } chooser;
  for (Step &step : line.steps)
    step = {step.name, chooser.mutate(step.value), chooser.mutate(step.statement)};
}

class ThreadSpecializer : public IRMutator {
 public:
  using IRMutator::mutate;
  Stmt mutate(const Stmt &statement) override {
    if (!in_kernel_ || !statement.defined() || is_prologue(statement)) return IRMutator::mutate(statement);
    const Survey survey(statement);
    if (survey.is_blocked) return IRMutator::mutate(statement);
    if (!survey.is_within_budget(kept_loops_)) {
      if (kept_loops_ == 0)
        remark("a thread of " + kernel_ + " keeps its outer loops: unrolled, it would have more than " +
               (survey.stores > unroll_budget ? std::to_string(unroll_budget) + " stores"
                                              : std::to_string(load_budget) + " loads"));
      const ScopedValue<int> inside(kept_loops_, kept_loops_ + (statement.as<For>() != nullptr ? 1 : 0));
      return IRMutator::mutate(statement);
    }
    if (survey.stores < 2 && !survey.has_border) return Unroller(false).mutate(statement);
    return specialize(BorderMerger().mutate(inline_index_lets(statement)));
  }

 private:
  using IRMutator::visit;

  // What comes before the work and applies to all of it, such as the test that a thread has any work.
  static bool is_prologue(const Stmt &statement) {
    if (const auto *let = statement.as<LetStmt>())
      return is_index_arithmetic(let->value, {}) && !Survey(let->value).has_border;
    return statement.as<IfThenElse>() != nullptr || statement.as<ProducerConsumer>() != nullptr;
  }

  // Without guards, a thread at an edge computes just what the others do, and differs only in how it loads
  // and stores. With them, it needs a body of its own.
  Stmt specialize(const Stmt &statement) {
    const Stmt body = inline_index_lets(Unroller(false).mutate(statement));
    const bool is_guarded = Survey(body).has_branch;
    Assumptions assumptions;
    const Stmt marked = is_guarded ? EdgeRemover(body, definitions_, assumptions).mutate(body)
                                   : EdgeMarker(body, definitions_, assumptions).mutate(body);
    StraightLine line = StraightLine::of(inline_index_lets(simplify(marked)), assumptions);
    const Widening widening{definitions_, memories_, !is_guarded, is_ours_};
    LoadedBytes bytes;
    if (!run_step("widen_accesses", [&] { bytes = widen_accesses(line, widening, assumptions); }))
      keep_general_forms(line);
    const auto finish = [&](StraightLine &part) {
      LoadedBytes own = bytes;
      run_step("load_windows", [&] { load_windows(part, widening, own); });
      run_step("promote_arithmetic", [&] { promote_arithmetic(part, own); });
      run_step("pair_lanes", [&] { pair_lanes(part, own); });
      run_step("use_dot_products", [&] { use_dot_products(part, own); });
    };
    if (!run_step("take_shortcuts", [&] { take_shortcuts(line, finish); })) finish(line);
    hold_roots_as_floats(line, bytes);
    spell_out_words(line, bytes);
    Stmt result = line.to_statement();
    if (!is_guarded)
      result = BorderNamer::apply(result, names_bound_in(result));
    else if (!assumptions.empty())
      result = IfThenElse::make(assumptions.all(), result,
                                common_subexpression_elimination(simplify(Unroller(true).mutate(statement))));
    return assumptions.define_around(result);
  }

  Stmt visit(const LetStmt *op) override {
    const bool is_polynomial = op->value.type() == Int(32) && is_index_arithmetic(op->value, {}) &&
                               (op->value.as<Add>() || op->value.as<Sub>() || op->value.as<Mul>() ||
                                op->value.as<Variable>() || op->value.as<IntImm>());
    const ScopedBinding<Expr> binding(is_polynomial, definitions_, op->name, op->value);
    return IRMutator::visit(op);
  }
  Stmt visit(const Allocate *op) override {
    if (in_kernel_) memories_[op->name] = op->memory_type;
    return IRMutator::visit(op);
  }
  Stmt visit(const For *op) override {
    // Lanes exchange values with no barrier, and so must not take different branches.
    if (op->for_type == ForType::GPULane) return op;
    if (in_kernel_ || !is_gpu(op->for_type)) return IRMutator::visit(op);
    const ScopedValue<bool> inside(in_kernel_, true);
    const std::set<std::string> names = names_bound_in(op);
    is_ours_ = std::ranges::any_of(
        names, [](const std::string &name) { return name.find(short_tag) != std::string::npos; });
    memories_.clear();
    kernel_ = stage_of(op->name);
    return IRMutator::visit(op);
  }

  bool in_kernel_ = false, is_ours_ = false;
  int kept_loops_ = 0;  // about this statement, for being past the budget
  std::string kernel_;
  Definitions definitions_;
  std::map<std::string, MemoryType> memories_;
};

}  // namespace

std::string short_loop(int dimension, int extent) {
  return std::string(short_tag) + std::to_string(extent) + "_" + std::to_string(dimension);
}

std::string fill_loop(int dimension, int extent) {
  return short_loop(dimension, extent) + std::string(fill_tag);
}

bool is_fill_loop(const For &loop) {
  return loop.name.find(fill_tag, loop.name.find(short_tag)) != std::string::npos;
}

Stmt specialize_threads(const Stmt &statement) {
  return ThreadSpecializer().mutate(statement);
}

}  // namespace tilewright::lowering
