#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

Expr llvm_intrinsic(const std::string &name, const std::vector<Expr> &arguments) {
  return Call::make(arguments[0].type(), "llvm." + name, arguments, Call::PureExtern);
}

// Halide has CUDA's maths library flush subnormal numbers to zero, which only these two results would show.
Expr with_normal_arguments(const Call &call) {
  const std::string left = unique_name('a'), right = unique_name('b');
  const Expr a = Variable::make(call.type, left), b = Variable::make(call.type, right);
  const auto of = [&](const Expr &x, const Expr &y) {
    return Call::make(call.type, call.name, {x, y}, call.call_type);
  };
  const auto is_tiny = [](const Expr &x) { return llvm_intrinsic("fabs.f32", {x}) < 0x1p-100F; };
  const auto raised = [](const Expr &x, const Expr &condition) {
    return x * select(condition, 0x1p24F, 1.0F);
  };
  Expr result = of(raised(a, is_tiny(a) && is_tiny(b)), raised(b, is_tiny(a) && is_tiny(b)));
  if (call.name == "pow_f32") {
    const Expr power = raised(b, is_tiny(b));
    const Expr rescaled = of(a * 0x1p24F, power) * of(make_const(call.type, 0x1p-24), power);
    result =
        Call::make(call.type, Call::if_then_else, {is_tiny(a), rescaled, of(a, power)}, Call::PureIntrinsic);
  }
  return Let::make(left, call.args[0], Let::make(right, call.args[1], strictify_float(result)));
}

class CudaAdapter : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Call *original) override {
    Expr result = IRMutator::visit(original);
    const Call *op = result.as<Call>();
    if (op->name == intrinsic::floor_sqrt && op->type.is_scalar()) {
      // The low bits of root + 2^23 serve only through a prmt: where a float's register is stored as a byte,
      // the assembler of CUDA 13 converts its value.
      return reinterpret<int32_t>(root_in_low_byte(op->args[0]) & 255);
    }
    if (!op->type.is_float() || op->type.bits() < 32) return result;
    // PTX never fuses an operation that names its rounding.
    const std::string suffix = op->type.bits() == 32 ? ".rn.f" : ".rn.d";
    if (op->is_intrinsic(Call::strict_mul)) return llvm_intrinsic("nvvm.mul" + suffix, op->args);
    if (op->is_intrinsic(Call::strict_div)) return llvm_intrinsic("nvvm.div" + suffix, op->args);
    if (op->type.is_scalar() && (op->name == "pow_f32" || op->name == "atan2_f32"))
      return with_normal_arguments(*op);
    if (op->name == "sqrt_f32") return llvm_intrinsic("nvvm.sqrt.rn.f", op->args);
    // Halide's own versions of these flush subnormal numbers to zero.
    if (op->name == "floor_f32") return llvm_intrinsic("floor.f32", op->args);
    if (op->name == "ceil_f32") return llvm_intrinsic("ceil.f32", op->args);
    if (op->is_intrinsic(Call::abs))
      return llvm_intrinsic("fabs.f" + std::to_string(op->type.bits()), op->args);
    return result;
  }
};

}  // namespace

Stmt adapt_to_cuda(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) { return CudaAdapter().mutate(kernel); });
}

}  // namespace tilewright::lowering
