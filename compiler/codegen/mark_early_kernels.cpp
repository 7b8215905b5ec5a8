#include "compiler/codegen/index_form.h"
#include "compiler/codegen/passes.h"
#include "runtime/core/native_ptx.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// Finds whether a thread loads from a buffer that the kernel only reads just after it has stored to another.
class LateLoadFinder : public IRVisitor {
 public:
  explicit LateLoadFinder(const Stmt &kernel) : use_(buffers_used_in(kernel)) { kernel.accept(this); }

  bool found = false;

 private:
  using IRVisitor::visit;

  void visit(const Load *op) override {
    IRVisitor::visit(op);
    found |= has_stored_ && !use_.stored.contains(op->name);
  }
  void visit(const Store *op) override {
    IRVisitor::visit(op);
    has_stored_ |= !use_.allocated.contains(op->name);
  }
  // Nothing moves into or out of a branch or a loop. An `else` is for the few threads at the edges.
  void visit(const IfThenElse *op) override {
    const ScopedValue<bool> inside(has_stored_, false);
    op->then_case.accept(this);
  }
  void visit(const For *op) override {
    const ScopedValue<bool> inside(has_stored_, false);
    op->body.accept(this);
    if (!is_gpu(op->for_type) && has_stored_) op->body.accept(this);  // the next trip
  }

  BufferUse use_;
  bool has_stored_ = false;
};

}  // namespace

Stmt mark_early_kernels(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) {
    return LateLoadFinder(kernel).found ? kernel : tagged_kernel(TW_EARLY_KERNEL, kernel);
  });
}

}  // namespace tilewright::lowering
