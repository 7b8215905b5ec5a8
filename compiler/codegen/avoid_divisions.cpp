// A GPU has no instruction for a quotient. It takes some thirty for an integer one, and for a float ten or
// twenty and a branch. Every product here gives the same bits.
#include <cmath>

#include "compiler/codegen/fused_products.h"
#include "compiler/codegen/index_form.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int widest_exponent = 100;  // of a power of two whose reciprocal is a normal f32
constexpr int most_digits = 16;

Expr strict_product(const Expr &a, double b) {
  return Call::make(a.type(), Call::strict_mul, {a, make_const(a.type(), b)}, Call::PureIntrinsic);
}

// The reciprocal as a sum of two positive numbers, so that zeros and infinities keep their signs.
template <typename Real>
std::pair<double, double> split_reciprocal(Real divisor) {
  Real high = 1 / divisor;
  if (std::fma(-high, divisor, Real{1}) < 0) high = std::nextafter(high, Real{0});
  return {high, std::fma(-high, divisor, Real{1}) / divisor};
}

// What the host works out of an i32 divisor (Granlund and Montgomery, "Division by invariant integers using
// multiplication", 1994). All are u32, and all 0 for a divisor of 0.
struct Divisor {
  Expr magnitude, sign, shift, multiplier;
};

class DivisionAvoider : public IRMutator {
 public:
  DivisionAvoider(const Stmt &kernel, const Target &target)
      : local_names_(names_bound_in(kernel)), has_doubles_(target.has_feature(Target::CUDA)) {
    result = mutate(kernel);
    for (const auto &[name, value] : reverse_view(host_lets_)) result = LetStmt::make(name, value, result);
  }

  Stmt result;

 private:
  using IRMutator::visit;

  // The host evaluates the sizes of a launch and of its shared memory.
  Stmt visit(const For *op) override {
    if (!is_gpu(op->for_type)) return IRMutator::visit(op);
    return For::make(op->name, op->min, op->extent, op->for_type, op->partition_policy, op->device_api,
                     mutate(op->body));
  }
  Stmt visit(const Allocate *op) override {
    return Allocate::make(op->name, op->type, op->memory_type, op->extents, op->condition, mutate(op->body),
                          op->new_expr, op->free_function, op->padding);
  }

  Expr on_host(const Expr &value) {
    return Variable::make(UInt(32), host_lets_.emplace_back(unique_name("tw_divisor"), value).first);
  }

  const Divisor &prepared(const Expr &divisor) {
    if (const auto known = divisors_.find(divisor); known != divisors_.end()) return known->second;
    const Expr magnitude = on_host(abs(divisor));
    const Expr shift = on_host(32 - count_leading_zeros(max(magnitude, 1) - 1));
    const Expr scaled = (make_const(UInt(64), uint64_t{1} << 31) << cast<uint64_t>(shift)) + magnitude - 1;
    return divisors_[divisor] = {magnitude, on_host(cast<uint32_t>(clamp(divisor, -1, 1))), shift,
                                 on_host(cast<uint32_t>(scaled / cast<uint64_t>(magnitude)))};
  }

  // Halide's quotient leaves a remainder that is never negative, and both are 0 for a divisor of 0.
  template <typename Division>
  Expr divide(const Division *op) {
    if (op->type != Int(32) || is_const(op->b) || !is_index_arithmetic(op->b, local_names_))
      return IRMutator::visit(op);
    const auto [magnitude, sign, shift, multiplier] = prepared(op->b);
    const std::string name = unique_name('n');
    const Expr bits = cast<uint32_t>(variable(name)), flip = cast<uint32_t>(variable(name) >> 31);
    const Expr product = cast<uint64_t>((bits ^ flip) << 1) * cast<uint64_t>(multiplier);
    const Expr floored = (cast<uint32_t>(product >> 32) >> shift) ^ flip;
    const Expr value =
        std::is_same_v<Division, Div> ? floored * sign : bits * (sign & 1) - floored * magnitude;
    return Let::make(name, mutate(op->a), cast<int32_t>(value));
  }
  Expr visit(const Div *op) override { return divide(op); }
  Expr visit(const Mod *op) override { return divide(op); }

  // Whether a float is 0, or too large for its product with a reciprocal's low part to underflow.
  bool is_never_tiny(const Expr &value) const {
    if (const auto *name = value.as<Variable>()) return never_tiny_.contains(name->name);
    if (const auto *converted = value.as<Cast>()) return !converted->value.type().is_float();
    const auto *call = value.as<Call>();
    return call != nullptr && (call->name == "sqrt_f32" || call->name == "sqrt_f64");
  }
  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const ScopedBinding<> binding(is_never_tiny(op->value), never_tiny_, op->name);
    return IRMutator::visit(op);
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }

  // A quotient by a number of 16 digits is at least 2^-17 of a last place from any point where rounding
  // turns. The sum of the two products is within 2^-22.
  Expr visit(const Call *op) override {
    const auto divisor = op->is_intrinsic(Call::strict_div) ? as_const_float(op->args[1]) : std::nullopt;
    if (!divisor || op->type.bits() < 32) return IRMutator::visit(op);
    int exponent = 0;
    const double digits = std::frexp(*divisor, &exponent), whole = std::ldexp(digits, most_digits);
    if (std::abs(digits) == 0.5 && std::abs(exponent) <= widest_exponent)
      return strict_product(mutate(op->args[0]), 1 / *divisor);
    const bool is_single = op->type == Float(32);
    const bool is_short = *divisor > 1 && *divisor < 1 << most_digits && whole == std::floor(whole);
    const bool can_fuse = is_single || (op->type == Float(64) && has_doubles_);
    if (!is_short || !can_fuse || !is_never_tiny(op->args[0])) return IRMutator::visit(op);
    const auto [high, low] =
        is_single ? split_reciprocal(static_cast<float>(*divisor)) : split_reciprocal(*divisor);
    const std::string name = unique_name('x');
    const Expr x = Variable::make(op->type, name);
    return Let::make(name, mutate(op->args[0]),
                     fused_product(x, make_const(op->type, high), strict_product(x, low)));
  }

  std::set<std::string> local_names_;
  bool has_doubles_;  // OpenCL's may be emulated
  std::vector<std::pair<std::string, Expr>> host_lets_;
  std::map<Expr, Divisor, IRDeepCompare> divisors_;
  Scope<> never_tiny_;
};

}  // namespace

Stmt avoid_divisions(const Stmt &statement, const Target &target) {
  return for_each_kernel(statement,
                         [&](const Stmt &kernel) { return DivisionAvoider(kernel, target).result; });
}

}  // namespace tilewright::lowering
