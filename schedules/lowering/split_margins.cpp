// vectorize_rows leaves a row's border to scalar code, which suits the few pixels that a stencil reaches. The
// margins of `pad` may be most of a row. They read one column, so they get a vector loop of their own.
#include "generators/intrinsics.h"
#include "schedules/lowering/index_form.h"
#include "schedules/lowering/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// Replaces the first border of unlimited radius that follows x, and any that equal it, by `column`.
class MarginReader : public IRMutator {
 public:
  MarginReader(const For &row, std::set<std::string> varying, Expr is_right)
      : row_(row), varying_(std::move(varying)), is_right_(std::move(is_right)) {}

  Expr offset, size;  // the border's index is x + offset

 private:
  using IRMutator::visit;

  Expr visit(const Call *op) override {
    if (!intrinsic::match(op, intrinsic::border_index) || !is_const(op->args[3], unlimited_radius) ||
        !is_const(op->args[2], static_cast<int>(Border::replicate)))
      return IRMutator::visit(op);
    Polynomial index = Polynomial::of(op->args[0]);
    if (index.take(row_.name) != 1 || !is_index_arithmetic(index.to_expr() + op->args[1], varying_))
      return op;
    if (!offset.defined()) {
      offset = index.to_expr();
      size = op->args[1];
    }
    if (!equal(offset, index.to_expr()) || !equal(size, op->args[1])) return op;
    return select(is_right_, size - 1, 0);
  }

  const For &row_;
  std::set<std::string> varying_;
  Expr is_right_;
};

class MarginSplitter : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const For *op) override {
    if (!is_vector_loop(*op)) return IRMutator::visit(op);
    const Stmt body = inline_index_lets(op->body);
    std::set<std::string> varying = names_bound_in(body);
    varying.insert(op->name);
    const std::string side = unique_name("side");
    const Expr is_right = Variable::make(Int(32), side) == 1;
    MarginReader reader(*op, std::move(varying), is_right);
    const Stmt margin = reader.mutate(body);
    if (!reader.offset.defined()) return op;

    const auto loop = [&](const Expr &from, const Expr &to, const Stmt &inside) {
      return For::make(op->name, from, to - from, op->for_type, op->partition_policy, op->device_api, inside);
    };
    const Expr end = op->min + op->extent;
    const Expr left = clamp(-reader.offset, op->min, end),
               right = clamp(reader.size - reader.offset, op->min, end);
    const Stmt margins = loop(select(is_right, right, op->min), select(is_right, end, left), margin);
    return Block::make(loop(left, right, op->body), serial_loop(side, 2, margins));
  }
};

}  // namespace

Stmt split_margins(const Stmt &statement) {
  return MarginSplitter().mutate(statement);
}

}  // namespace tilewright::lowering
