#include "compiler/codegen/index_form.h"

#include <numeric>

#include "compiler/codegen/intrinsics.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

void add_term(Polynomial &sum, const Polynomial::Monomial &monomial, int64_t coefficient) {
  if ((sum.terms[monomial] += coefficient) == 0) sum.terms.erase(monomial);
}

void add_scaled(Polynomial &sum, const Polynomial &addend, int64_t scale) {
  sum.constant += addend.constant * scale;
  for (const auto &[monomial, coefficient] : addend.terms) add_term(sum, monomial, coefficient * scale);
}

Polynomial product(const Polynomial &a, const Polynomial &b) {
  Polynomial result;
  add_scaled(result, a, b.constant);
  add_scaled(result, {b.terms}, a.constant);
  for (const auto &[left, left_coefficient] : a.terms) {
    for (const auto &[right, right_coefficient] : b.terms) {
      Polynomial::Monomial monomial;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(monomial),
                 IRDeepCompare());
      add_term(result, monomial, left_coefficient * right_coefficient);
    }
  }
  return result;
}

class IndexArithmeticCheck : public IRGraphVisitor {
 public:
  explicit IndexArithmeticCheck(const std::set<std::string> &excluded) : excluded_(excluded) {}

  void include(const Expr &expr) override {
    const auto *variable = expr.as<Variable>();
    if ((expr.type() != Int(32) && expr.type() != Bool()) || expr.as<Load>() || expr.as<Cast>() ||
        (expr.as<Call>() && !intrinsic::match(expr, intrinsic::border_index)) ||
        (variable != nullptr && excluded_.contains(variable->name)))
      holds = false;
    if (holds) IRGraphVisitor::include(expr);
  }

  bool holds = true;

 private:
  using IRGraphVisitor::include;
  const std::set<std::string> &excluded_;
};

class IndexLetInliner : public IRMutator {
  using IRMutator::visit;

  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr value = mutate(op->value);
    if (is_index_arithmetic(value, kept_)) {
      const ScopedBinding<Expr> binding(values_, op->name, value);
      return mutate(op->body);
    }
    kept_.insert(op->name);
    return LetNode::make(op->name, value, mutate(op->body));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }
  Expr visit(const Variable *op) override {
    const Expr *value = values_.find(op->name);
    return value != nullptr ? *value : op;
  }

  Scope<Expr> values_;
  std::set<std::string> kept_;
};

// Halide merges neighbouring stores under one set of lets, and takes equal names for equal values.
class LetRenamer : public IRMutator {
  using IRMutator::visit;

  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr value = mutate(op->value);
    const std::string name = unique_name('u');
    const ScopedBinding<std::string> binding(names_, op->name, name);
    return LetNode::make(name, value, mutate(op->body));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }
  Expr visit(const Variable *op) override {
    const std::string *name = names_.find(op->name);
    return name != nullptr ? Variable::make(op->type, *name) : op;
  }

  Scope<std::string> names_;
};

class NameCollector : public IRGraphVisitor {
 public:
  std::set<std::string> bound;
  BufferUse buffers;

 private:
  using IRGraphVisitor::visit;

  template <typename Node>
  void record(std::set<std::string> &names, const Node *op) {
    names.insert(op->name);
    IRGraphVisitor::visit(op);
  }
  void visit(const Let *op) override { record(bound, op); }
  void visit(const LetStmt *op) override { record(bound, op); }
  void visit(const For *op) override { record(bound, op); }
  void visit(const Load *op) override { record(buffers.loaded, op); }
  void visit(const Store *op) override { record(buffers.stored, op); }
  void visit(const Allocate *op) override { record(buffers.allocated, op); }
};

}  // namespace

bool Polynomial::Order::operator()(const Monomial &a, const Monomial &b) const {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), IRDeepCompare());
}

Polynomial Polynomial::of(const Expr &expr, const Definitions &definitions) {
  const auto combined = [&](const Expr &a, const Expr &b, int sign) {
    Polynomial sum = of(a, definitions);
    add_scaled(sum, of(b, definitions), sign);
    return sum;
  };
  if (const auto *number = expr.as<IntImm>()) return {.constant = number->value};
  if (const auto *add = expr.as<Add>()) return combined(add->a, add->b, 1);
  if (const auto *sub = expr.as<Sub>()) return combined(sub->a, sub->b, -1);
  if (const auto *mul = expr.as<Mul>()) return product(of(mul->a, definitions), of(mul->b, definitions));
  if (const auto *variable = expr.as<Variable>())
    if (const Expr *value = definitions.find(variable->name)) return of(*value, definitions);
  Polynomial atom;
  atom.terms[{expr}] = 1;
  return atom;
}

Expr Polynomial::to_expr() const {
  Expr sum;
  for (const auto &[monomial, coefficient] : terms) {
    Expr term = monomial.front();
    for (size_t i = 1; i < monomial.size(); ++i) term = term * monomial[i];
    if (coefficient != 1) term = term * static_cast<int>(coefficient);
    sum = sum.defined() ? sum + term : term;
  }
  if (!sum.defined()) return static_cast<int>(constant);
  return constant == 0 ? sum : sum + static_cast<int>(constant);
}

Expr Polynomial::factored() const {
  std::map<Expr, int, IRDeepCompare> uses;
  int64_t common = 0;
  for (const auto &[monomial, coefficient] : terms) {
    common = std::gcd(common, coefficient);
    if (monomial.size() > 1)
      for (const Expr &atom : monomial) ++uses[atom];
  }
  if (uses.empty()) return to_expr();
  if (terms.begin()->second < 0) common = -common;
  const Expr factor = std::ranges::max_element(uses, {}, [](const auto &use) { return use.second; })->first;
  Polynomial quotient, rest;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial others = monomial;
    const auto found = std::ranges::find_if(others, [&](const Expr &atom) { return equal(atom, factor); });
    const bool is_shared = found != others.end() && others.size() > 1;
    if (is_shared) others.erase(found);
    (is_shared ? quotient : rest).terms[others] = coefficient / common;
  }
  Expr sum = quotient.factored() * factor;
  if (!rest.terms.empty()) sum += rest.factored();
  if (common != 1) sum *= static_cast<int>(common);
  return constant == 0 ? sum : sum + static_cast<int>(constant);
}

int64_t Polynomial::take(const std::string &variable) {
  const auto term = terms.extract({Variable::make(Int(32), variable)});
  return term.empty() ? 0 : term.mapped();
}

bool is_index_arithmetic(const Expr &expr, const std::set<std::string> &excluded) {
  IndexArithmeticCheck check(excluded);
  check.include(expr);
  return check.holds;
}

Stmt inline_index_lets(const Stmt &statement) {
  return IndexLetInliner().mutate(statement);
}

std::vector<Stmt> parts_of(const Stmt &statement) {
  std::vector<Stmt> parts = {statement};
  while (const auto *block = parts.back().as<Block>()) {
    const Stmt rest = block->rest;
    parts.back() = Stmt(block->first);
    parts.push_back(rest);
  }
  return parts;
}

std::set<std::string> names_bound_in(const Stmt &statement) {
  NameCollector collector;
  statement.accept(&collector);
  return collector.bound;
}

std::string stage_of(const std::string &name) {
  return "'" + name.substr(0, name.find_first_of(".$")) + "'";
}

BufferUse buffers_used_in(const Stmt &statement) {
  NameCollector collector;
  statement.accept(&collector);
  return collector.buffers;
}

Stmt serial_loop(const std::string &name, const Expr &extent, const Stmt &body) {
  return For::make(name, 0, extent, ForType::Serial, Partition::Never, DeviceAPI::None, body);
}

Stmt prefetch(const Load &load, const Expr &first, const Expr &count) {
  const auto bytes = [&](const Expr &elements) { return cast<int64_t>(elements) * load.type.bytes(); };
  return Evaluate::make(Call::make(Int(32), "tw_hal_prefetch",
                                   {Variable::make(Handle(), load.name), bytes(first), bytes(count)},
                                   Call::Extern));
}

Stmt unroll(const For &loop, const Stmt &body, int64_t count) {
  std::vector<Stmt> copies;
  for (int i = 0; i < count; ++i)
    copies.push_back(LetRenamer().mutate(substitute(loop.name, simplify(loop.min + i), body)));
  return Block::make(copies);
}

}  // namespace tilewright::lowering
