#include "compiler/codegen/index_form.h"
#include "compiler/codegen/late_passes.h"
#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// Of an unrolled body. Code that runs once is fetched as slowly as data, so it must stay short.
constexpr int most_loads = 32, most_nodes = 600, least_copies = 4, most_copies = 32;

constexpr const char *overlapped_tag = "tw_overlapped_";  // in a kernel's name

class Survey : public IRGraphVisitor {
 public:
  Survey(const Stmt &body, const std::set<std::string> &own_buffers) : own_buffers_(own_buffers) {
    body.accept(this);
  }

  int copies() const {
    return is_plain_ && loads_ > 0 ? std::min({most_loads / loads_, most_nodes / nodes_, most_copies}) : 0;
  }

 private:
  using IRGraphVisitor::include;
  using IRGraphVisitor::visit;

  void include(const Expr &expr) override {
    nodes_ += is_const(expr) || expr.as<Variable>() != nullptr ? 0 : 1;
    IRGraphVisitor::include(expr);
  }
  void visit(const Load *op) override {
    loads_ += own_buffers_.contains(op->name) ? 0 : 1;
    IRGraphVisitor::visit(op);
  }
  void visit(const Call *op) override {
    is_plain_ &= !op->is_intrinsic(Call::gpu_thread_barrier);
    IRGraphVisitor::visit(op);
  }
  void visit(const For * /*op*/) override { is_plain_ = false; }
  void visit(const IfThenElse * /*op*/) override { is_plain_ = false; }
  void visit(const Atomic * /*op*/) override { is_plain_ = false; }

  const std::set<std::string> &own_buffers_;
  int loads_ = 0, nodes_ = 1;
  bool is_plain_ = true;
};

class Overlapper : public IRMutator {
 public:
  explicit Overlapper(const Stmt &kernel) : own_buffers_(buffers_used_in(kernel).allocated) {}

 private:
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    const int copies = op->for_type == ForType::Serial ? Survey(op->body, own_buffers_).copies() : 0;
    if (copies < least_copies) return IRMutator::visit(op);
    const std::string round = unique_name("round"), last = unique_name("last");
    const Expr extent = max(op->extent, 0);
    const Stmt whole =
        unroll(*op, substitute(op->name, variable(op->name) + variable(round) * copies, op->body), copies);
    const Stmt rest = substitute(op->name, op->min + extent / copies * copies + variable(last), op->body);
    return Block::make(serial_loop(round, extent / copies, whole), serial_loop(last, extent % copies, rest));
  }

  std::set<std::string> own_buffers_;
};

}  // namespace

Stmt overlap_loads(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) {
    const Stmt result = Overlapper(kernel).mutate(kernel);
    // A generator's kernel may need more registers than it would be granted.
    return result.same_as(kernel) || !compiles_graph() ? result : tagged_kernel(overlapped_tag, result);
  });
}

// With no limit named, the assembler aims at 32 registers, and waits for the loads four at a time. 64 still
// allow the largest block.
std::string with_registers_granted(const std::string &ptx) {
  std::string result = ptx;
  for (size_t entry = 0; (entry = result.find(".entry ", entry + 1)) != std::string::npos;)
    if (result.find(overlapped_tag, entry) < result.find('(', entry))
      result.insert(result.find("\n{", entry), "\n.maxnreg 64");
  return result;
}

}  // namespace tilewright::lowering
