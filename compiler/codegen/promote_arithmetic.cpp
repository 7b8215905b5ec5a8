#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/straight_line.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

bool is_promotable(Type type) {
  return type.is_scalar() && type.is_int_or_uint() && !type.is_bool() && type.bits() <= 32;
}

// A number as the floor of a quotient.
struct Fraction {
  Expr dividend;
  ConstantInterval range;  // of the dividend
  int divisor = 1;
};

// A number held in an i32. Only a u32 can lie outside that type's range, and then the i32 has its bits.
struct Ranged {
  Expr value;
  ConstantInterval range;
  std::optional<Fraction> fraction;  // the same number, if it has a division in it

  bool fits(Type type) const { return type.can_represent(range) && Int(32).can_represent(range); }
};

Ranged unknown(const Expr &expr) {
  return {cast<int32_t>(expr), ConstantInterval::bounds_of_type(expr.type())};
}

// A division that is added to and divided again only keeps a CPU's lanes narrow. Here one does for both.
std::optional<Fraction> as_fraction(std::plus<> /*operation*/, const Ranged &a, const Ranged &b) {
  if (a.fraction.has_value() == b.fraction.has_value()) return std::nullopt;
  const auto &[dividend, range, divisor] = a.fraction ? *a.fraction : *b.fraction;
  const Ranged &whole = a.fraction ? b : a;
  const ConstantInterval added = whole.range * divisor;
  if (!Int(32).can_represent(added) || !Int(32).can_represent(range + added)) return std::nullopt;
  return Fraction{dividend + whole.value * divisor, range + added, divisor};
}

std::optional<Fraction> as_fraction(std::divides<> /*operation*/, const Ranged &a, const Ranged &b) {
  const auto [dividend, range, divisor] = a.fraction.value_or(Fraction{a.value, a.range});
  if (!b.range.is_single_point() || b.range.min < 1 || !Int(32).can_represent(divisor * b.range.min))
    return std::nullopt;
  return Fraction{dividend, range, static_cast<int>(divisor * b.range.min)};
}

template <typename Operation>
std::optional<Fraction> as_fraction(Operation /*operation*/, const Ranged & /*a*/, const Ranged & /*b*/) {
  return std::nullopt;
}

class Promoter : public IRMutator {
 public:
  using IRMutator::mutate;
  Expr mutate(const Expr &expr) override {
    return is_promotable(expr.type()) ? cast(expr.type(), lift(expr).value) : IRMutator::mutate(expr);
  }

  void promote(Step &step, const LoadedBytes &bytes) {
    if (!step.value.defined()) {
      step.statement = mutate(step.statement);
    } else if (!is_promotable(step.value.type()) || step.value.type() == UInt(32)) {
      step.value = mutate(step.value);
    } else {
      Ranged result = lift(step.value);
      if (const auto byte = bytes.find(step.name); byte != bytes.end())
        result.value = cast<int32_t>((byte->second.word >> (8 * byte->second.position)) & 255);
      step.value = result.value;
      const bool is_copy = result.value.as<Variable>() != nullptr;
      values_[step.name] = {is_copy ? result.value : Variable::make(Int(32), step.name), result.range};
    }
  }

 private:
  using IRMutator::visit;

  // `operation` is applied to Exprs and to ranges alike.
  template <typename Operation>
  Ranged binary(Type type, const Expr &left, const Expr &right, Operation operation) {
    const Ranged a = lift(left), b = lift(right);
    Ranged result = {operation(a.value, b.value), operation(a.range, b.range)};
    if (!a.fits(type) || !b.fits(type) || !result.fits(type))
      return unknown(operation(cast(type, a.value), cast(type, b.value)));
    result.fraction = as_fraction(operation, a, b);
    if (std::is_same_v<Operation, std::divides<>> && a.fraction && result.fraction)
      result.value = result.fraction->dividend / result.fraction->divisor;
    return result;
  }

  Ranged lift(const Expr &expr) {
    const Type type = expr.type();
    if (is_const(expr) && expr.as<Cast>() == nullptr)
      return {simplify(cast<int32_t>(expr)), constant_integer_bounds(expr)};
    if (const auto *op = expr.as<Variable>(); op != nullptr && values_.contains(op->name))
      return values_[op->name];
    if (const auto *op = expr.as<Add>()) return binary(type, op->a, op->b, std::plus<>());
    if (const auto *op = expr.as<Sub>()) return binary(type, op->a, op->b, std::minus<>());
    if (const auto *op = expr.as<Mul>()) return binary(type, op->a, op->b, std::multiplies<>());
    if (const auto *op = expr.as<Div>()) return binary(type, op->a, op->b, std::divides<>());
    if (const auto *op = expr.as<Min>())
      return binary(type, op->a, op->b, [](const auto &a, const auto &b) { return min(a, b); });
    if (const auto *op = expr.as<Max>())
      return binary(type, op->a, op->b, [](const auto &a, const auto &b) { return max(a, b); });
    if (const auto *op = expr.as<Select>()) {
      const Ranged a = lift(op->true_value), b = lift(op->false_value);
      return {select(mutate(op->condition), a.value, b.value),
              ConstantInterval::make_union(a.range, b.range)};
    }
    if (const auto *op = expr.as<Cast>(); op != nullptr && is_promotable(op->value.type()))
      return converted(type, op->value);
    if (const auto *op = expr.as<Reinterpret>(); op != nullptr && is_promotable(op->value.type()))
      return converted(type, op->value);
    if (const auto *op = expr.as<Call>()) return lift_call(op);
    return unknown(IRMutator::mutate(expr));
  }

  Ranged converted(Type type, const Expr &source) {
    Ranged value = lift(source);
    return type.can_represent(value.range) ? value : unknown(cast(type, value.value));
  }

  static Ranged saturated(Type type, Ranged number) {
    const ConstantInterval limits = ConstantInterval::bounds_of_type(type);
    if (number.range.max > limits.max) number.value = min(number.value, static_cast<int>(limits.max));
    if (number.range.min < limits.min) number.value = max(number.value, static_cast<int>(limits.min));
    return {number.value, max(min(number.range, limits.max), limits.min)};
  }

  Ranged lift_call(const Call *op) {
    const Type type = op->type;
    if (const std::optional<ConstantInterval> range = stated_range(op)) return {IRMutator::visit(op), *range};
    if (op->is_intrinsic(Call::absd) && type.bits() < 32)
      return lift(abs(cast<int32_t>(op->args[0]) - cast<int32_t>(op->args[1])));
    if (op->is_intrinsic({Call::saturating_add, Call::saturating_sub}) && type.bits() < 32) {
      const Expr a = cast<int32_t>(op->args[0]), b = cast<int32_t>(op->args[1]);
      return saturated(type, lift(op->is_intrinsic(Call::saturating_add) ? a + b : a - b));
    }
    if (op->is_intrinsic(Call::abs)) {
      const Ranged a = lift(op->args[0]);
      return {cast<int32_t>(abs(a.value)), abs(a.range)};
    }
    if (op->is_intrinsic({Call::shift_left, Call::shift_right})) {
      const int64_t count = as_const_int(simplify(cast<int64_t>(op->args[1]))).value_or(-1);
      const bool left = op->is_intrinsic(Call::shift_left);
      // A left shift may wrap, which the multiplication of an i32 may not.
      if (count >= 0 && count < type.bits() - 1 && !(left && type == Int(32))) {
        const Expr factor = make_const(type, int64_t{1} << count);
        return lift(left ? op->args[0] * factor : op->args[0] / factor);
      }
    } else if (const Expr plain = lower_intrinsic(op); plain.defined()) {
      return converted(type, plain);
    }
    return unknown(IRMutator::visit(op));
  }

  template <typename Comparison>
  Expr compare(const Comparison *op) {
    if (!is_promotable(op->a.type()) || op->a.type() == UInt(32)) return IRMutator::visit(op);
    return Comparison::make(lift(op->a).value, lift(op->b).value);
  }
  // A root that is only compared need not be taken.
  Expr visit(const LT *op) override {
    Expr result = compare(op);
    const auto *less = result.as<LT>();
    const Call *root = less != nullptr ? intrinsic::match(less->b, intrinsic::floor_sqrt) : nullptr;
    if (root == nullptr) return result;
    const Expr least = Max::make(Min::make(less->a, 255), -1) + 1;
    return select(least > 255, INT32_MAX, least * least) <= root->args[0];
  }
  Expr visit(const LE *op) override { return compare(op); }
  Expr visit(const EQ *op) override { return compare(op); }
  Expr visit(const NE *op) override { return compare(op); }
  Expr visit(const Cast *op) override {
    if (!is_promotable(op->value.type()) || op->value.type() == UInt(32)) return IRMutator::visit(op);
    return cast(op->type, lift(op->value).value);
  }

  std::map<std::string, Ranged> values_;
};

}  // namespace

std::optional<ConstantInterval> stated_range(const Expr &expr) {
  if (intrinsic::match(expr, intrinsic::floor_sqrt)) return ConstantInterval(0, 255);
  const Call *promise = Call::as_intrinsic(expr, {Call::promise_clamped});
  if (promise == nullptr) return std::nullopt;
  return ConstantInterval::make_union(constant_integer_bounds(promise->args[1]),
                                      constant_integer_bounds(promise->args[2]));
}

void promote_arithmetic(StraightLine &line, const LoadedBytes &bytes) {
  Promoter promoter;
  for (Step &step : line.steps) promoter.promote(step, bytes);
}

}  // namespace tilewright::lowering
