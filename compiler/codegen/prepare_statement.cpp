#include "compiler/codegen/index_form.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

class Preparer : public IRMutator {
  using IRMutator::visit;

  // Halide cannot prove that an array of a GPU thread is large enough, and a kernel has no way to say so.
  Stmt visit(const AssertStmt *op) override {
    Expr error = op->message;
    while (const auto *let = error.as<Let>()) error = Expr(let->body);
    const bool is_idle = in_kernel_ && (intrinsic::match(error, "halide_error_storage_bound_too_small") ||
                                        intrinsic::match(error, "halide_error_explicit_bounds_too_small"));
    return is_idle ? Evaluate::make(0) : IRMutator::visit(op);
  }
  Stmt visit(const For *op) override {
    const ScopedValue<bool> inside(in_kernel_, in_kernel_ || is_gpu(op->for_type));
    return IRMutator::visit(op);
  }

  // An update loads its own output without the buffer's parameter, and would take it to be aligned.
  Stmt visit(const Store *op) override {
    if (op->param.defined()) outputs_[op->name] = op->param;
    return IRMutator::visit(op);
  }
  Expr visit(const Load *op) override {
    const auto output = outputs_.find(op->name);
    if (output == outputs_.end()) return IRMutator::visit(op);
    return Load::make(op->type, op->name, mutate(op->index), op->image, output->second, mutate(op->predicate),
                      op->alignment);
  }

  // Halide knows an atomic addition by its two indices being the same, but may simplify them apart, and then
  // falls back on a far slower loop of compare-and-swap.
  Stmt visit(const Atomic *op) override {
    if (const auto *let = op->body.as<LetStmt>();
        let != nullptr && std::ranges::none_of(buffers_used_in(op).stored, [&](const std::string &name) {
          return buffers_used_in(Evaluate::make(let->value)).loaded.contains(name);
        }))
      return mutate(
          LetStmt::make(let->name, let->value, Atomic::make(op->producer_name, op->mutex_name, let->body)));
    const auto *store = op->body.as<Store>();
    const Expr stored = store != nullptr ? substitute_in_all_lets(store->value) : Expr();
    const auto *sum = stored.as<Add>();
    const auto *old = sum != nullptr ? sum->a.as<Load>() : nullptr;
    if (old == nullptr || old->name != store->name) return IRMutator::visit(op);
    const std::string name = unique_name('i');
    const Expr index = Variable::make(store->index.type(), name);
    const Expr value =
        Load::make(old->type, old->name, index, old->image, old->param, old->predicate, {}) + mutate(sum->b);
    const Stmt update = Store::make(store->name, value, index, store->param, store->predicate, {});
    return LetStmt::make(name, mutate(store->index), Atomic::make(op->producer_name, op->mutex_name, update));
  }

  Expr visit(const Call *op) override {
    if (op->name == intrinsic::reach) return mutate(op->args[0]);
    if (op->name == intrinsic::remainder) return mutate(op->args[0] % op->args[1]);
    if (op->name == intrinsic::staggered) return mutate(op->args[0]);
    // Halide expands a pure call into its own approximation, which knows neither infinity nor NaN.
    if (op->name == "pow_f32")
      return Call::make(op->type, op->name, {mutate(op->args[0]), mutate(op->args[1])}, Call::Extern);
    if (!op->is_intrinsic(Call::strict_le)) return IRMutator::visit(op);
    // For x86, Halide 21 writes a <= b as !(a > b), which is true of NaN. LLVM makes one comparison of these
    // two.
    const std::string left = unique_name('a'), right = unique_name('b');
    const std::vector<Expr> sides = {Variable::make(op->args[0].type(), left),
                                     Variable::make(op->args[1].type(), right)};
    const auto compare = [&](Call::IntrinsicOp how) {
      return Call::make(op->type, how, sides, Call::PureIntrinsic);
    };
    return Let::make(
        left, mutate(op->args[0]),
        Let::make(right, mutate(op->args[1]), compare(Call::strict_lt) || compare(Call::strict_eq)));
  }

  bool in_kernel_ = false;
  std::map<std::string, Parameter> outputs_;
};

}  // namespace

Stmt prepare_statement(const Stmt &statement) {
  return Preparer().mutate(statement);
}

}  // namespace tilewright::lowering
