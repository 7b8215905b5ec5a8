#include "schedules/lowering/straight_line.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// Finds the arrays that must stay in memory: those with a computed index or a conditional store.
class MemoryFinder : public IRGraphVisitor {
 public:
  std::set<std::string> names;

 private:
  using IRGraphVisitor::visit;

  void visit(const Load *op) override {
    if (!op->index.as<IntImm>()) names.insert(op->name);
    IRGraphVisitor::visit(op);
  }
  void visit(const Store *op) override {
    if (!op->index.as<IntImm>() || !is_const_one(op->predicate)) names.insert(op->name);
    IRGraphVisitor::visit(op);
  }
  void visit(const IfThenElse *op) override {
    names.merge(buffers_used_in(op).stored);
    IRGraphVisitor::visit(op);
  }
  void visit(const Atomic *op) override {
    names.merge(buffers_used_in(op).stored);
    IRGraphVisitor::visit(op);
  }
};

class Flattener : public IRMutator {
 public:
  explicit Flattener(const Stmt &statement) {
    statement.accept(&memories_);
    append(statement);
  }

  StraightLine line;

 private:
  using IRMutator::visit;

  void append(const Stmt &statement) {
    if (const auto *let = statement.as<LetStmt>()) {
      const ScopedBinding<Expr> binding(values_, let->name, named(mutate(let->value)));
      append(let->body);
    } else if (const auto *block = statement.as<Block>()) {
      append(block->first);
      append(block->rest);
    } else if (const auto *stage = statement.as<ProducerConsumer>()) {
      append(stage->body);
    } else if (const auto *allocate = statement.as<Allocate>()) {
      if (memories_.names.contains(allocate->name))
        line.allocations[allocate->name] = allocate;
      else
        registers_[allocate->name].clear();
      append(allocate->body);
    } else if (const auto *store = statement.as<Store>();
               store != nullptr && registers_.contains(store->name)) {
      const Expr value = named(mutate(store->value));
      registers_[store->name][store->index.as<IntImm>()->value] = value;
    } else {
      const ScopedValue<bool> inside(nested_, statement.as<Store>() == nullptr);
      Step step{.statement = mutate(statement)};
      line.steps.push_back(std::move(step));
    }
  }

  Expr named(const Expr &value) {
    if (value.as<Variable>() != nullptr || is_const(value)) return value;
    line.steps.push_back({unique_name('v'), value});
    return Variable::make(value.type(), line.steps.back().name);
  }

  Expr visit(const Variable *op) override {
    const Expr *value = values_.find(op->name);
    return value != nullptr ? *value : op;
  }
  Expr visit(const Let *op) override {
    if (nested_) return IRMutator::visit(op);
    const ScopedBinding<Expr> binding(values_, op->name, named(mutate(op->value)));
    return mutate(op->body);
  }
  Expr visit(const Call *op) override {
    const ScopedValue<bool> inside(nested_, nested_ || op->is_intrinsic(Call::if_then_else));
    return IRMutator::visit(op);
  }
  Expr visit(const Load *op) override {
    if (!registers_.contains(op->name)) return IRMutator::visit(op);
    return registers_[op->name].try_emplace(op->index.as<IntImm>()->value, make_zero(op->type)).first->second;
  }

  MemoryFinder memories_;
  Scope<Expr> values_;
  std::map<std::string, std::map<int64_t, Expr>> registers_;
  bool nested_ = false;  // where a value may not be computed ahead of its place
};

}  // namespace

StraightLine StraightLine::of(const Stmt &statement) {
  return Flattener(statement).line;
}

Stmt StraightLine::to_statement() const {
  Stmt result = Evaluate::make(0);
  for (const Step &step : reverse_view(steps)) {
    if (step.value.defined())
      result = LetStmt::make(step.name, step.value, result);
    else if (!is_no_op(step.statement))
      result = Block::make(step.statement, result);
  }
  for (const auto &[name, statement] : allocations) {
    const auto *op = statement.as<Allocate>();
    result = Allocate::make(name, op->type, op->memory_type, op->extents, op->condition, result);
  }
  return result;
}

void Assumptions::at_most_zero(const Polynomial &value) {
  int64_t &constant = limits_.try_emplace(value.variable_part(), value.constant).first->second;
  constant = std::max(constant, value.constant);
}

void Assumptions::divisible(const Expr &value, int divisor) {
  if (divisor > 1) divisors_[value] = std::max(divisors_[value], divisor);
}

Expr Assumptions::condition() const {
  Expr stray_bits = make_zero(UInt(32));
  for (const auto &[value, divisor] : divisors_)
    stray_bits = stray_bits | (cast<uint32_t>(value) & (divisor - 1));
  Expr result = stray_bits == 0;
  for (const auto &[part, constant] : limits_) result = result && part <= static_cast<int>(-constant);
  return result;
}

}  // namespace tilewright::lowering
