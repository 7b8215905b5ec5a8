// Halide has no `break`. A loop of 3000 trips whose condition fails at once takes about 50 empty trips here.
#include <cmath>

#include "compiler/codegen/guarded_body.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int inner_trips = 8, least_middle_trips = 16;

class TripSkipper : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    const GuardedBody body(*op);
    const Call *call = body.tests(intrinsic::loop_while);
    if (call == nullptr) return IRMutator::visit(op);

    Expr condition = call->args[0];
    for (const Let *let : reverse_view(body.test_lets))
      condition = Let::make(let->name, let->value, condition);
    for (const LetStmt *let : reverse_view(body.lets))
      condition = substitute(let->name, let->value, condition);
    Stmt step = body.step();
    const auto loop = [&](const std::string &name, const Expr &trips, const Stmt &inside) {
      // Were the tests alike, the simplifier would take the inner ones for true.
      const Expr going = Call::make(Bool(), intrinsic::loop_while, {condition, name}, Call::Extern);
      return For::make(name, 0, trips, ForType::Serial, Partition::Never, op->device_api,
                       IfThenElse::make(going, inside));
    };
    const auto pieces = [](const Expr &trips, int piece) { return (trips - 1) / piece + 1; };
    // The two outer loops of a very long one share its trips evenly.
    const auto known = static_cast<double>(std::max<int64_t>(as_const_int(op->extent).value_or(0), 0));
    const int middle_trips = std::max(least_middle_trips, static_cast<int>(std::sqrt(known / inner_trips)));
    const std::string outer = op->name + ".outer", middle = op->name + ".middle", inner = op->name + ".inner";
    const Expr left = op->extent - Variable::make(Int(32), outer) * (inner_trips * middle_trips);
    const Expr inner_left = left - Variable::make(Int(32), middle) * inner_trips;
    step = LetStmt::make(op->name, op->min + op->extent - inner_left + Variable::make(Int(32), inner), step);
    return loop(outer, pieces(op->extent, inner_trips * middle_trips),
                loop(middle, min(pieces(left, inner_trips), middle_trips),
                     loop(inner, min(inner_left, inner_trips), step)));
  }
};

}  // namespace

Stmt skip_finished_trips(const Stmt &statement) {
  return TripSkipper().mutate(statement);
}

}  // namespace tilewright::lowering
