#include "compiler/codegen/intrinsics.h"

namespace tilewright {

using namespace Halide;
using Internal::Call;

Expr border_index(const Expr &index, const Expr &size, const Expr &border, int radius) {
  // The call is impure so that bounds inference sees the promise and nothing else.
  const Expr call = Call::make(Int(32), intrinsic::border_index, {index, size, border, radius}, Call::Extern);
  return unsafe_promise_clamped(call, 0, size - 1);
}

Expr loop_while(const Expr &condition, const RVar &trip) {
  return Call::make(Bool(), intrinsic::loop_while, {condition, trip}, Call::Extern);
}

Expr floor_sqrt(const Expr &n) {
  return Call::make(Int(32), intrinsic::floor_sqrt, {n}, Call::PureExtern);
}

Expr exact_remainder(const Expr &a, const Expr &b) {
  return Call::make(Int(32), intrinsic::remainder, {a, b}, Call::PureExtern);
}

Expr staggered(const Expr &trip, const Expr &first, const Expr &trips) {
  return unsafe_promise_clamped(
      Call::make(Int(32), intrinsic::staggered, {trip, first, trips}, Call::PureExtern), 0, trips - 1);
}

Expr reach(const Expr &value, const std::vector<Expr> &unread) {
  std::vector<Expr> arguments = {value};
  arguments.insert(arguments.end(), unread.begin(), unread.end());
  return Call::make(value.type(), intrinsic::reach, arguments, Call::PureExtern);
}

Expr shortcut(const Expr &condition) {
  return Call::make(Bool(), intrinsic::shortcut, {condition}, Call::PureExtern);
}

Expr read_within(const Expr &value, const Expr &x, const Expr &first, const Expr &last) {
  return Call::make(value.type(), intrinsic::read_within, {value, x, first, last}, Call::PureExtern);
}

namespace intrinsic {
namespace {

class BorderPromiser : public Internal::IRMutator {
 public:
  explicit BorderPromiser(bool is_narrow) : is_narrow_(is_narrow) {}

 private:
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    const Call *border =
        op->is_intrinsic(Call::unsafe_promise_clamped) ? match(op->args[0], border_index) : nullptr;
    if (border == nullptr) return IRMutator::visit(op);
    return is_narrow_ ? unsafe_promise_clamped(border, border->args[0], border->args[0])
                      : unsafe_promise_clamped(border, 0, border->args[1] - 1);
  }

  bool is_narrow_;
};

}  // namespace

void narrow_borders(const Func &padded) {
  BorderPromiser promiser(true);
  padded.function().mutate(&promiser);
}

void widen_borders(const Func &padded) {
  BorderPromiser promiser(false);
  padded.function().mutate(&promiser);
}

const Call *match(const Expr &expr, const char *name) {
  const Call *call = expr.as<Call>();
  return call != nullptr && call->name == name ? call : nullptr;
}

Expr expand_border_index(const std::vector<Expr> &arguments) {
  const Expr &index = arguments[0], &border = arguments[2], &radius = arguments[3];
  const Expr last = arguments[1] - 1;
  Expr nearest = max(min(index, last), 0);
  const Expr reflects = Internal::simplify(border == static_cast<int>(Border::reflect101));
  if (Internal::is_const_zero(reflects)) return nearest;

  // Limiting the index first keeps the result within `radius` of the edge, which is all that a tile holds.
  const Expr limited = max(min(index, last + radius), -radius);
  const Expr distance = max(limited, -limited);
  Expr reflected = max(min(distance, 2 * last - distance), 0);
  if (!Internal::is_const_one(radius)) {
    // An image no larger than the radius reflects more than once, at the price of a division.
    const Expr period = max(2 * last, 1);
    const Expr phase = mod_round_to_zero(distance, period);
    reflected = Call::make(Int(32), Call::if_then_else,
                           {last >= radius, reflected, min(phase, period - phase)}, Call::PureIntrinsic);
  }
  return select(reflects, reflected, nearest);
}

// The root of n + 1/2 is at least 0.0009 from any integer, so a few units of rounding error cannot matter.
Expr expand_floor_sqrt(const Expr &n) {
  const Type real = Float(32, n.type().lanes());
  return cast(n.type(), Call::make(real, "sqrt_f32", {cast(real, min(n, 65535)) + 0.5F}, Call::PureExtern));
}

std::map<std::string, Internal::Function> functions_of(const Pipeline &pipeline) {
  std::vector<Internal::Function> outputs;
  for (const Func &output : pipeline.outputs()) outputs.push_back(output.function());
  return Internal::build_environment(outputs);
}

void expand_all(const Pipeline &pipeline) {
  class Expander : public Internal::IRMutator {
    using IRMutator::visit;
    Expr visit(const Call *op) override {
      Expr result = IRMutator::visit(op);
      if (const Call *call = match(result, floor_sqrt)) return expand_floor_sqrt(call->args[0]);
      if (const Call *call = match(result, loop_while)) return call->args[0];
      if (const Call *call = match(result, border_index)) {
        const Expr &index = call->args[0], last = call->args[1] - 1;
        return select(index < 0 || index > last, expand_border_index(call->args), likely(index));
      }
      // Halide's own boundary conditions end in a clamp that loop partitioning removes.
      if (const Call *call = Call::as_intrinsic(result, {Call::unsafe_promise_clamped}))
        return clamp(likely(call->args[0]), call->args[1], call->args[2]);
      return result;
    }
  } expander;
  for (auto &[name, function] : functions_of(pipeline)) function.mutate(&expander);
}

}  // namespace intrinsic
}  // namespace tilewright
