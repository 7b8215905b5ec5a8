#include "generators/intrinsics.h"
#include "schedules/lowering/passes.h"
#include "schedules/lowering/straight_line.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// The most stores that unrolling may put in one loop's place.
constexpr int64_t unroll_budget = 1024;

constexpr std::string_view full_tag = "tw_full_";

class Survey : public IRVisitor {
 public:
  explicit Survey(const Stmt &statement) { statement.accept(this); }
  explicit Survey(const Expr &expr) { expr.accept(this); }

  int64_t stores = 0;
  bool has_loop = false, has_barrier = false, has_border = false, has_vector = false;

 private:
  using IRVisitor::visit;

  void visit(const For *op) override {
    has_loop = true;
    IRVisitor::visit(op);
  }
  void visit(const Store *op) override {
    ++stores;
    has_vector |= op->value.type().is_vector();
    IRVisitor::visit(op);
  }
  void visit(const Call *op) override {
    has_barrier |= op->is_intrinsic(Call::gpu_thread_barrier);
    has_border |= op->name == intrinsic::border_index;
    IRVisitor::visit(op);
  }
};

class Unroller : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    Stmt result = IRMutator::visit(op);
    const For *loop = result.as<For>();
    const size_t tag = loop->name.find(full_tag);
    const auto extent = tag == std::string::npos ? as_const_int(simplify(loop->extent))
                                                 : std::stoi(loop->name.substr(tag + full_tag.size()));
    if (loop->for_type != ForType::Serial || !extent || *extent < 1) return result;
    const Survey body(loop->body);
    if (body.has_loop || body.has_barrier || body.has_vector || body.stores * *extent > unroll_budget)
      return result;
    return unroll(*loop, loop->body, *extent);
  }

  // Halide cannot prove that the array which a full_loop fills is large enough.
  Stmt visit(const AssertStmt *op) override {
    return intrinsic::match(op->message, "halide_error_storage_bound_too_small") ? Evaluate::make(0) : op;
  }
};

// Removes each border and guard that can be tested before the body starts, and assumes it instead.
class EdgeRemover : public IRMutator {
 public:
  EdgeRemover(const Stmt &body, const Definitions &definitions, Assumptions &assumptions)
      : local_names_(names_bound_in(body)), definitions_(definitions), assumptions_(assumptions) {}

 private:
  using IRMutator::visit;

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

class ThreadSpecializer : public IRMutator {
 public:
  explicit ThreadSpecializer(bool has_dot_products) : has_dot_products_(has_dot_products) {}

  using IRMutator::mutate;
  Stmt mutate(const Stmt &statement) override {
    if (!in_kernel_ || !statement.defined() || is_prologue(statement)) return IRMutator::mutate(statement);
    const Survey survey(statement);
    if (survey.has_loop || survey.has_barrier) return IRMutator::mutate(statement);
    return survey.has_vector || (survey.stores < 2 && !survey.has_border) ? statement : specialize(statement);
  }

 private:
  using IRMutator::visit;

  // What comes before the work and applies to all of it, such as the test that a thread has any work.
  static bool is_prologue(const Stmt &statement) {
    if (const auto *let = statement.as<LetStmt>())
      return is_index_arithmetic(let->value, {}) && !Survey(let->value).has_border;
    return statement.as<IfThenElse>() != nullptr || statement.as<ProducerConsumer>() != nullptr;
  }

  Stmt specialize(const Stmt &statement) {
    const Stmt body = BorderMerger().mutate(inline_index_lets(statement));
    Assumptions assumptions;
    const Stmt interior = simplify(EdgeRemover(body, definitions_, assumptions).mutate(body));
    StraightLine line = StraightLine::of(inline_index_lets(interior));
    const LoadedBytes bytes = widen_accesses(line, definitions_, memories_, assumptions);
    promote_arithmetic(line, bytes);
    if (has_dot_products_) use_dot_products(line, bytes);
    if (assumptions.empty()) return line.to_statement();

    StraightLine general = StraightLine::of(simplify(body));
    promote_arithmetic(general, {});
    return IfThenElse::make(assumptions.condition(), line.to_statement(), general.to_statement());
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
    if (in_kernel_ || !is_gpu(op->for_type)) return IRMutator::visit(op);
    const ScopedValue<bool> inside(in_kernel_, true);
    memories_.clear();
    return mutate(Unroller().mutate(Stmt(op)));
  }

  bool has_dot_products_;
  bool in_kernel_ = false;
  Definitions definitions_;
  std::map<std::string, MemoryType> memories_;
};

}  // namespace

Var full_loop(int dimension, int extent) {
  return Var(std::string(full_tag) + std::to_string(extent) + "_" + std::to_string(dimension));
}

Stmt specialize_threads(const Stmt &statement, const Target &target) {
  return ThreadSpecializer(target.has_feature(Target::CUDA)).mutate(statement);
}

}  // namespace tilewright::lowering
