#include "compiler/codegen/passes.h"

#include "compiler/codegen/index_form.h"
#include "compiler/codegen/intrinsics.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

class IntrinsicExpander : public IRMutator {
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    Expr result = IRMutator::visit(op);
    if (const Call *call = intrinsic::match(result, intrinsic::border_index))
      return common_subexpression_elimination(intrinsic::expand_border_index(call->args));
    if (const Call *call = intrinsic::match(result, intrinsic::floor_sqrt))
      return intrinsic::expand_floor_sqrt(call->args[0]);
    if (const Call *call = intrinsic::match(result, intrinsic::loop_while)) return call->args[0];
    if (const Call *call = intrinsic::match(result, intrinsic::read_within)) return call->args[0];
    return result;
  }
};

}  // namespace

Stmt finish_scalar_code(const Stmt &statement, const Target &target) {
  return spell_out_arithmetic(prepare_statement(statement), target);
}

Stmt expand_intrinsics(const Stmt &statement) {
  return IntrinsicExpander().mutate(statement);
}

Expr device_address(const std::string &buffer) {
  return Variable::make(UInt(32), buffer + ".device_address");
}

Stmt define_device_addresses(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) {
    BufferUse use = buffers_used_in(kernel);
    use.loaded.merge(use.stored);
    Stmt result = kernel;
    for (const std::string &buffer : use.loaded) {
      const std::string name = device_address(buffer).as<Variable>()->name;
      if (!stmt_uses_var(kernel, name)) continue;
      const Expr descriptor = Variable::make(type_of<halide_buffer_t *>(), buffer + ".buffer");
      const Expr address = Call::make(Int(64), "tw_hal_device_address", {descriptor}, Call::Extern);
      result = LetStmt::make(name, cast<uint32_t>(address), result);
    }
    return result;
  });
}

void finish_kernel_sources(const Module &module) {
  for (Buffer<> buffer : module.buffers()) {
    const bool is_ptx = buffer.name().ends_with("cuda_gpu_source_kernels");
    if (!is_ptx && !buffer.name().ends_with("opencl_gpu_source_kernels")) continue;
    const char *written = static_cast<const char *>(buffer.data());
    const std::string source = is_ptx ? with_registers_granted(with_reads_ahead(with_extreme_halves(written)))
                                      : with_opencl_prelude(written);
    Runtime::Buffer<uint8_t> finished(static_cast<int>(source.size()) + 1);
    std::copy_n(source.c_str(), source.size() + 1, finished.data());
    *buffer.get() = std::move(finished);
  }
}

// The name is in each of the kernel's parameters, so it is kept short.
Stmt tagged_kernel(const std::string &tag, const Stmt &kernel) {
  const For &loop = *kernel.as<For>();
  const std::string name =
      tag + loop.name.substr(0, loop.name.find('.')) + loop.name.substr(loop.name.rfind('.'));
  return For::make(name, loop.min, loop.extent, loop.for_type, loop.partition_policy, loop.device_api,
                   substitute(loop.name, Variable::make(Int(32), name), loop.body));
}

Stmt for_each_kernel(const Stmt &statement, const std::function<Stmt(const Stmt &)> &rewrite) {
  class Finder : public IRMutator {
   public:
    explicit Finder(const std::function<Stmt(const Stmt &)> &rewrite) : rewrite_(rewrite) {}

   private:
    using IRMutator::visit;
    Stmt visit(const For *op) override { return is_gpu(op->for_type) ? rewrite_(op) : IRMutator::visit(op); }
    const std::function<Stmt(const Stmt &)> &rewrite_;
  };
  return Finder(rewrite).mutate(statement);
}

}  // namespace tilewright::lowering
