#include "compiler/codegen/index_form.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// In a shorter loop, the arithmetic costs more than the loads gain.
constexpr int least_staggered_trips = 64;

// Replaces each `staggered` trip by the plain one or by its turn.
class TripChooser : public IRMutator {
 public:
  explicit TripChooser(bool turns) : turns_(turns) {}

 private:
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    if (op->name != intrinsic::staggered) return IRMutator::visit(op);
    const Expr later = op->args[0] + op->args[1];
    return turns_ ? select(later < op->args[2], later, later - op->args[2]) : op->args[0];
  }

  bool turns_;
};

class LoopSplitter : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    if (op->name.find(intrinsic::staggered) == std::string::npos) return IRMutator::visit(op);
    return IfThenElse::make(op->extent < least_staggered_trips, TripChooser(false).mutate(op),
                            TripChooser(true).mutate(op));
  }
};

}  // namespace

Stmt stagger_loops(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) { return LoopSplitter().mutate(kernel); });
}

}  // namespace tilewright::lowering
