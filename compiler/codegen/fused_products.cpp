#include "compiler/codegen/fused_products.h"

#include "compiler/codegen/llvm_calls.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

class ProductFuser : public IRMutator {
 public:
  explicit ProductFuser(const Target &target) : target_(target) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    const ScopedValue<bool> inside(in_kernel_, in_kernel_ || is_gpu(op->for_type));
    return IRMutator::visit(op);
  }

  Expr visit(const Call *op) override {
    if (op->name != fused_product_name) return IRMutator::visit(op);
    const std::vector<Expr> args = mutate(op->args);
    if (op->type.is_vector() && !in_kernel_)
      return llvm_call(op->type, "llvm.fma.v" + std::to_string(op->type.lanes()) + "f32", args);
    const bool is_opencl = in_kernel_ && target_.has_feature(Target::OpenCL);
    const std::string name = is_opencl ? "fma" : "llvm.fma.f" + std::to_string(op->type.bits());
    return Call::make(op->type, name, args, Call::PureExtern);
  }

  const Target &target_;
  bool in_kernel_ = false;
};

}  // namespace

Stmt fuse_products(const Stmt &statement, const Target &target) {
  return ProductFuser(target).mutate(statement);
}

}  // namespace tilewright::lowering
