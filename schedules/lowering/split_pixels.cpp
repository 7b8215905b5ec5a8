// x86 shuffles bytes only within lanes of 16, so taking every third byte of a wide vector costs some thirty
// instructions. If each lane is loaded from its own 16 pixels, masks and one shuffle do it.
#include "schedules/lowering/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int lane_bytes = 16, channels = 3, run_bytes = lane_bytes * channels;

// The same bytes as `value`, if it is a wide load of whole runs: the first lane of every run, then the
// second, then the third.
Expr by_thirds(const Expr &value) {
  const auto *load = value.as<Load>();
  const Ramp *ramp = load != nullptr ? load->index.as<Ramp>() : nullptr;
  if (ramp == nullptr || !is_const_one(ramp->stride) || !is_const_one(load->predicate) ||
      load->type.element_of() != UInt(8) || ramp->lanes % run_bytes != 0 || ramp->lanes == run_bytes)
    return {};
  std::vector<Expr> lanes;
  for (int third = 0; third < run_bytes; third += lane_bytes)
    for (int run = 0; run < ramp->lanes; run += run_bytes)
      lanes.push_back(Load::make(load->type.with_lanes(lane_bytes), load->name,
                                 Ramp::make(ramp->base + (run + third), 1, lane_bytes), load->image,
                                 load->param, const_true(lane_bytes), {}));
  return Shuffle::make_concat(lanes);
}

// A channel's 16 bytes in a run all lie at different places of their lanes. The masks are applied with min
// and max, because LLVM sees through blends and bit operations, and puts the slow shuffles back.
Expr channel_of(const Expr &thirds, int channel) {
  const int pixels = thirds.type().lanes() / channels;
  const auto masked = [&](int third) {
    std::vector<Expr> mask(pixels);
    for (int place = 0; place < pixels; ++place)
      mask[place] =
          make_const(UInt(8), (third * lane_bytes + place % lane_bytes) % channels == channel ? 255 : 0);
    return min(Shuffle::make_slice(thirds, third * pixels, 1, pixels), Shuffle::make_concat(mask));
  };
  std::vector<int> order(pixels);
  for (int pixel = 0; pixel < pixels; ++pixel)
    order[pixel] = pixel - pixel % lane_bytes + (pixel * channels + channel) % lane_bytes;
  return Shuffle::make({max(masked(0), masked(1), masked(2))}, order);
}

class PixelSplitter : public IRMutator {
  using IRMutator::visit;

  // LLVM drops whichever of the two loads is left unused.
  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr thirds = by_thirds(op->value);
    if (!thirds.defined()) return IRMutator::visit(op);
    const std::string name = op->name + ".thirds";
    const ScopedBinding<Expr> binding(thirds_, op->name, Variable::make(thirds.type(), name));
    return LetNode::make(name, thirds, IRMutator::visit(op));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }

  Expr visit(const Shuffle *op) override {
    if (op->vectors.size() == 1 && op->is_slice() && op->slice_stride() == channels &&
        op->type.lanes() * channels == op->vectors[0].type().lanes()) {
      const auto *variable = op->vectors[0].as<Variable>();
      const Expr *known = variable != nullptr ? thirds_.find(variable->name) : nullptr;
      const Expr thirds = known != nullptr ? *known : by_thirds(op->vectors[0]);
      if (thirds.defined()) return channel_of(thirds, op->slice_begin());
    }
    return IRMutator::visit(op);
  }

  Scope<Expr> thirds_;
};

}  // namespace

Stmt split_pixels(const Stmt &statement) {
  return PixelSplitter().mutate(statement);
}

}  // namespace tilewright::lowering
