#include "compiler/codegen/straight_line.h"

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
  void visit(const Call *op) override {
    if (op->name == two_forms) return include(op->args[0]);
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
  Flattener(const Stmt &statement, const Assumptions &assumptions)
      : stored_(buffers_used_in(statement).stored) {
    statement.accept(&memories_);
    append(statement);
    for (const Reading &reading : readings_)
      line.steps[reading.step] = reading.fork.branch(line, assumptions.interior(), {}, reading.spill);
  }

  StraightLine line;

 private:
  // The reads of one array through a border.
  struct Reading {
    size_t step;
    Fork fork;
    std::vector<Step> spill;
    std::map<Expr, Expr, IRDeepCompare> values;
  };
  struct Registers {
    Stmt allocation;
    std::map<int64_t, Expr> values;
    std::optional<size_t> reading;  // since the last store
  };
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
        registers_[allocate->name] = {allocate};
      append(allocate->body);
    } else if (const auto *store = statement.as<Store>();
               store != nullptr && registers_.contains(store->name)) {
      const Expr value = named(mutate(store->value));
      registers_[store->name].values[store->index.as<IntImm>()->value] = value;
      registers_[store->name].reading.reset();
    } else {
      const ScopedValue<bool> inside(nested_, statement.as<Store>() == nullptr);
      Step step{.statement = mutate(statement)};
      line.steps.push_back(std::move(step));
    }
  }

  // Equal values get one name, so that later rewrites see which addresses are neighbours.
  Expr named(const Expr &value) {
    if (value.as<Variable>() != nullptr || is_const(value)) return value;
    if (std::ranges::any_of(buffers_used_in(Evaluate::make(value)).loaded,
                            [&](const std::string &buffer) { return stored_.contains(buffer); }))
      return lowering::named(line.steps, value);
    Expr &name = names_[value];
    if (!name.defined()) name = lowering::named(line.steps, value);
    return name;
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
    if (op->name == two_forms) {
      const auto *load = op->args[0].as<Load>();
      return load != nullptr && registers_.contains(load->name) ? read_through_border(*load, op->args[1])
                                                                : op;
    }
    const ScopedValue<bool> inside(nested_, nested_ || op->is_intrinsic(Call::if_then_else));
    return IRMutator::visit(op);
  }
  Expr visit(const Load *op) override {
    if (!registers_.contains(op->name)) return IRMutator::visit(op);
    return registers_[op->name]
        .values.try_emplace(op->index.as<IntImm>()->value, make_zero(op->type))
        .first->second;
  }

  Expr read_through_border(const Load &interior, const Expr &anywhere) {
    Registers &array = registers_[interior.name];
    if (!array.reading) {
      array.reading = readings_.size();
      readings_.push_back({line.steps.size(), Fork(interior.type)});
      line.steps.emplace_back();
      line.allocations[interior.name] = array.allocation;
      for (const auto &[index, value] : array.values)
        readings_.back().spill.push_back(
            {.statement = Store::make(interior.name, value, static_cast<int>(index), {}, const_true(), {})});
    }
    Reading &reading = readings_[*array.reading];
    Expr &value = reading.values[anywhere];
    if (!value.defined()) value = named(reading.fork.add(visit(&interior), anywhere));
    return value;
  }

  MemoryFinder memories_;
  std::set<std::string> stored_;
  std::map<Expr, Expr, IRDeepCompare> names_;
  Scope<Expr> values_;
  std::map<std::string, Registers> registers_;
  std::vector<Reading> readings_;
  bool nested_ = false;  // where a value may not be computed ahead of its place
};

}  // namespace

Expr named(std::vector<Step> &steps, const Expr &value) {
  steps.push_back({unique_name('v'), value});
  return Variable::make(value.type(), steps.back().name);
}

StraightLine StraightLine::of(const Stmt &statement, const Assumptions &assumptions) {
  return Flattener(statement, assumptions).line;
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

// Narrow integers cross the branch as i32, with a promise of their range for promote_arithmetic.
Fork::Fork(Type type) : type_(type), held_(type.is_int_or_uint() && type.bits() < 32 ? Int(32) : type) {}

Expr Fork::add(const Expr &fast, const Expr &general) {
  const Expr index = static_cast<int>(fast_.size());
  fast_.push_back({.statement = Store::make(array_, cast(held_, fast), index, {}, const_true(), {})});
  general_.push_back({.statement = Store::make(array_, cast(held_, general), index, {}, const_true(), {})});
  Expr value = Load::make(held_, array_, index, {}, {}, const_true(), {});
  if (held_ == type_) return value;
  return cast(type_, promise_clamped(value, cast(held_, type_.min()), cast(held_, type_.max())));
}

Step Fork::branch(StraightLine &line, const Expr &is_fast, const std::vector<Step> &fast_values,
                  const std::vector<Step> &general_prologue) const {
  if (fast_.empty()) return {.statement = Evaluate::make(0)};
  line.allocations[array_] = Allocate::make(
      array_, held_, MemoryType::Stack, {static_cast<int>(fast_.size())}, const_true(), Evaluate::make(0));
  const auto side = [](std::vector<Step> steps, const std::vector<Step> &stores) {
    steps.insert(steps.end(), stores.begin(), stores.end());
    return StraightLine{steps}.to_statement();
  };
  return {.statement = IfThenElse::make(is_fast, side(fast_values, fast_), side(general_prologue, general_))};
}

void Assumptions::at_most_zero(const Polynomial &value) {
  int64_t &constant = limits_.try_emplace(value.variable_part(), value.constant).first->second;
  constant = std::max(constant, value.constant);
}

void Assumptions::divisible(const Expr &value, int divisor) {
  if (divisor > 1) divisors_[value] = std::max(divisors_[value], divisor);
}

Expr Assumptions::interior() const {
  return Variable::make(Bool(), name_ + ".interior");
}

Expr Assumptions::all() const {
  return Variable::make(Bool(), name_);
}

Stmt Assumptions::define_around(const Stmt &statement) const {
  Expr inside = const_true(), stray_bits = make_zero(UInt(32));
  for (const auto &[part, constant] : limits_)
    inside = inside && Polynomial::of(part).factored() <= static_cast<int>(-constant);
  for (const auto &[value, divisor] : divisors_)
    stray_bits = stray_bits | (cast<uint32_t>(value) & (divisor - 1));
  // Halide's OpenCL printer cannot name a constant.
  const auto define = [](const std::string &name, const Expr &value, const Stmt &body) {
    return is_const(value) ? substitute(name, value, body) : LetStmt::make(name, value, body);
  };
  return define(name_ + ".interior", inside, define(name_, interior() && stray_bits == 0, statement));
}

}  // namespace tilewright::lowering
