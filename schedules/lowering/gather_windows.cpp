// Halide gathers a vector one element at a time. The taps and channels of a resampled pixel lie side by side,
// so this pass loads eight bytes for each lane instead, and picks the elements out with shifts. Each load is
// rewritten where it stands; LLVM then merges the windows that are equal.
#include "schedules/lowering/index_form.h"
#include "schedules/lowering/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int window_bytes = 8;

bool holds_source_rows(const std::string &buffer) {
  return buffer.starts_with("source_rows");
}

bool is_gather(const Load &load) {
  return load.type.is_vector() && load.type.bytes() <= 4 && holds_source_rows(load.name) &&
         is_const_one(load.predicate) && !load.index.as<Ramp>();
}

// One lane of an index, with sums and products spelled out through the lets.
Expr lane_of(const Expr &index, int lane, const Definitions &lets) {
  const auto part = [&](const Expr &operand) { return lane_of(operand, lane, lets); };
  if (Call::as_intrinsic(index, {Call::widen_right_add, Call::widen_right_sub, Call::widen_right_mul}) !=
      nullptr)
    return part(simplify(lower_intrinsic(index.as<Call>())));
  if (const auto *add = index.as<Add>()) return part(add->a) + part(add->b);
  if (const auto *sub = index.as<Sub>()) return part(sub->a) - part(sub->b);
  if (const auto *mul = index.as<Mul>()) return part(mul->a) * part(mul->b);
  if (const auto *broadcast = index.as<Broadcast>();
      broadcast != nullptr && broadcast->value.type().is_scalar())
    return part(broadcast->value);
  if (const auto *variable = index.as<Variable>())
    if (const Expr *value = lets.find(variable->name)) return part(*value);
  return index.type().is_scalar() ? index : extract_lane(index, lane);
}

// Visits the gathers with the i32 lets that are in scope at each.
class GatherMutator : public IRMutator {
 protected:
  using IRMutator::visit;

  virtual Expr visit_gather(const Load &load, const Polynomial &first_lane) = 0;

  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr value = mutate(op->value);
    const ScopedBinding<Expr> binding(value.type().element_of() == Int(32), lets_, op->name, value);
    return LetNode::make(op->name, value, mutate(op->body));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }
  Expr visit(const Load *op) override {
    return is_gather(*op) ? visit_gather(*op, Polynomial::of(lane_of(op->index, 0, lets_)))
                          : IRMutator::visit(op);
  }

  Definitions lets_;
};

// For each set of gathers whose indices differ only by constants, the least constant.
using WindowStarts = std::map<Expr, int64_t, IRDeepCompare>;

class StartFinder : public GatherMutator {
 public:
  WindowStarts starts;

 private:
  Expr visit_gather(const Load &load, const Polynomial &first_lane) override {
    int64_t &start = starts.try_emplace(first_lane.variable_part(), first_lane.constant).first->second;
    start = std::min(start, first_lane.constant);
    return &load;
  }
};

class WindowLoader : public GatherMutator {
 public:
  explicit WindowLoader(WindowStarts starts) : starts_(std::move(starts)) {}

 private:
  using GatherMutator::visit;

  Expr visit_gather(const Load &load, const Polynomial &first_lane) override {
    const int lanes = load.type.lanes(), size = load.type.bytes(), length = window_bytes / size;
    const int position =
        static_cast<int>((first_lane.constant - starts_.at(first_lane.variable_part())) % length);
    std::vector<Expr> windows;
    for (int lane = 0; lane < lanes; ++lane) {
      Polynomial start = Polynomial::of(lane_of(load.index, lane, lets_));
      start.constant -= position;
      const Expr window = Load::make(load.type.with_lanes(length), load.name,
                                     Ramp::make(start.to_expr(), 1, length), {}, {}, const_true(length), {});
      windows.push_back(reinterpret(UInt(64), window));
    }
    const int byte = position * size;
    const Expr words = Shuffle::make_slice(reinterpret(UInt(32, 2 * lanes), Shuffle::make_concat(windows)),
                                           byte / 4, 2, lanes);
    return reinterpret(load.type, cast(UInt(8 * size, lanes), words >> (8 * (byte % 4))));
  }

  // The last window may end past the last element.
  Stmt visit(const Allocate *op) override {
    const int padding = holds_source_rows(op->name) ? std::max(op->padding, window_bytes) : op->padding;
    return Allocate::make(op->name, op->type, op->memory_type, op->extents, op->condition, mutate(op->body),
                          op->new_expr, op->free_function, padding);
  }

  WindowStarts starts_;
};

}  // namespace

Stmt gather_windows(const Stmt &statement) {
  StartFinder finder;
  finder.mutate(statement);
  return finder.starts.empty() ? statement : WindowLoader(std::move(finder.starts)).mutate(statement);
}

}  // namespace tilewright::lowering
