#include "compiler/codegen/value_graph.h"

#include <bit>

#include "compiler/codegen/intrinsics.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

constexpr int64_t half_limit = 0x10000;

bool spans_less_than(const ConstantInterval &range, int64_t limit) {
  return range.is_bounded() && range.min > -limit && range.max - std::min<int64_t>(range.min, 0) < limit;
}

class ReadFinder : public IRVisitor {
 public:
  template <typename Code>
  ReadFinder(const ValueGraph &graph, const Code &code) : graph_(graph) {
    code.accept(this);
  }

  std::vector<int> reads;
  bool loads = false;

 private:
  using IRVisitor::visit;

  bool note(const Expr &expr) {
    const std::optional<int> id = graph_.find(expr);
    if (id) reads.push_back(*id);
    return id.has_value();
  }
  void visit(const Variable *op) override { note(op); }
  void visit(const Call *op) override {
    if (!note(op)) IRVisitor::visit(op);
  }
  void visit(const Load *op) override {
    loads = true;
    IRVisitor::visit(op);
  }

  const ValueGraph &graph_;
};

// The store, if it passes an i32 across a Fork's branch.
const Store *forked_store(const Stmt &statement) {
  const auto *store = statement.as<Store>();
  return store != nullptr && Fork::owns(store->name) && store->value.type() == Int(32) ? store : nullptr;
}

class Builder : public IRMutator {
 public:
  explicit Builder(const LoadedBytes &bytes) : bytes_(bytes) {}

  void add_step(const Step &step) {
    if (!step.value.defined()) return add_boundary(step.statement);
    Value value = describe(step.value);
    if (const auto byte = bytes_.find(step.name); byte != bytes_.end())
      value = {.range = {0, 255}, .expr = step.value, .byte = byte->second};
    if (const std::optional<int> same = graph.find(step.value); same && step.value.type() == Int(32)) {
      graph.names[step.name] = *same;
      return;
    }
    value.name = step.name;
    graph.names[step.name] = add(std::move(value));
  }

  ValueGraph graph;

 private:
  struct Slot {
    int interior;
    Expr general;
  };
  using IRMutator::mutate;
  using IRMutator::visit;

  void add_boundary(const Stmt &statement) {
    std::vector<Stmt> interior, general;
    if (const auto *branch = statement.as<IfThenElse>(); branch != nullptr && branch->else_case.defined()) {
      interior = parts_of(branch->then_case);
      general = parts_of(branch->else_case);
      std::erase_if(interior, is_no_op);
    }
    Boundary boundary{statement};
    if (interior.empty() || !std::ranges::all_of(interior, forked_store)) {
      boundary.reads = ReadFinder(graph, statement).reads;
    } else {
      std::vector<Step> prologue;
      for (const Stmt &each : interior)
        slot_of(*forked_store(each)).interior = id_of(forked_store(each)->value);
      for (const Stmt &each : general) {
        if (const Store *store = forked_store(each))
          slot_of(*store).general = store->value;
        else
          prologue.push_back({.statement = each});
      }
      boundary.general_prologue = prologue;
      boundary.array = forked_store(interior.front())->name;
    }
    graph.boundaries.push_back(boundary);
    unnamed_.clear();
  }

  template <typename Access>
  Slot &slot_of(const Access &access) {
    return slots_[access.name][access.index.template as<IntImm>()->value];
  }

  int add(Value value) {
    const ReadFinder finder(graph, value.expr);
    // A range that an i32 can't hold was worked out for numbers that don't wrap.
    if (value.expr.type() != Int(32) || !Int(32).can_represent(value.range))
      value.range = ConstantInterval::bounds_of_type(Int(32));
    value.fits_in_halves = fits_in_halves(value);
    if (!value.fits_in_halves && value.operation != Operation::forked) value.operation = Operation::other;
    if (!value.is_operation()) value.reads = finder.reads;
    value.segment = static_cast<int>(graph.boundaries.size());
    for (const int id : value.is_operation() ? value.operands : value.reads)
      value.depth = std::max(value.depth, graph.values[id].depth + (value.is_operation() ? 1 : 0));

    std::vector<int64_t> key = {static_cast<int64_t>(value.operation), value.range.min, value.range.max};
    if (value.is_operation()) {
      const auto shape = [&](int id) { return graph.values[id].shape; };
      if (value.operation == Operation::add || value.operation == Operation::least ||
          value.operation == Operation::greatest)
        std::ranges::stable_sort(value.operands, {}, shape);
      key.insert(key.end(),
                 {value.segment, value.depth,
                  value.array.empty() ? -1 : std::distance(slots_.begin(), slots_.find(value.array))});
      for (const int id : value.operands) key.push_back(shape(id));
    }
    value.shape = shapes_.try_emplace(key, shapes_.size()).first->second;

    const int next = static_cast<int>(graph.values.size());
    const int id =
        value.name.empty() && !finder.loads ? unnamed_.try_emplace(value.expr, next).first->second : next;
    if (id == next) graph.values.push_back(std::move(value));
    return id;
  }

  bool fits_in_halves(const Value &value) const {
    const auto range = [&](size_t operand) { return graph.values[value.operands[operand]].range; };
    for (size_t operand = 0; operand < value.operands.size(); ++operand)
      if (!spans_less_than(range(operand), half_limit)) return false;
    switch (value.operation) {
      case Operation::halve:
        return range(0).min >= 0 && std::has_single_bit(static_cast<uint64_t>(range(1).min));
      case Operation::least:
      case Operation::greatest:
        return spans_less_than(ConstantInterval::make_union(range(0), range(1)), ordered_halves);
      case Operation::magnitude:
        return 2 * value.range.max < ordered_halves;
      case Operation::choose:
        return abs(range(1) - range(0)).max < half_limit / 2 && spans_less_than(value.range, half_limit);
      default:
        return spans_less_than(value.range, half_limit);
    }
  }

  int id_of(const Expr &expr) {
    const std::optional<int> known = graph.find(expr);
    return known ? *known : add(describe(expr));
  }
  static Expr tag(int id) { return Call::make(Int(32), ValueGraph::value_tag, {id}, Call::PureExtern); }
  ConstantInterval range_of(int id) const { return graph.values[id].range; }

  template <typename Node, typename Combine>
  Value binary(Operation operation, const Node &node, Combine combine) {
    const int a = id_of(node.a), b = id_of(node.b);
    return {operation, {a, b}, combine(range_of(a), range_of(b)), Node::make(tag(a), tag(b))};
  }

  Value describe(const Expr &expr) {
    if (expr.type() != Int(32)) return {.expr = IRMutator::mutate(expr)};
    if (const auto *op = expr.as<IntImm>())
      return {Operation::constant, {}, ConstantInterval::single_point(op->value), expr};
    if (const auto *op = expr.as<Add>()) return binary(Operation::add, *op, std::plus<>());
    if (const auto *op = expr.as<Sub>()) return binary(Operation::subtract, *op, std::minus<>());
    if (const auto *op = expr.as<Mul>())
      return binary(op->b.as<IntImm>() ? Operation::scale : Operation::other, *op, std::multiplies<>());
    if (const auto *op = expr.as<Div>(); op != nullptr && is_positive_const(op->b) && op->b.as<IntImm>())
      return binary(Operation::halve, *op, std::divides<>());
    if (const auto *op = expr.as<Min>())
      return binary(Operation::least, *op, [](const auto &a, const auto &b) { return min(a, b); });
    if (const auto *op = expr.as<Max>())
      return binary(Operation::greatest, *op, [](const auto &a, const auto &b) { return max(a, b); });
    if (const auto *op = expr.as<Select>()) return describe_choice(*op);
    if (const auto *op = expr.as<Cast>())
      if (const Call *call = Call::as_intrinsic(op->value, {Call::abs});
          call != nullptr && call->args[0].type() == Int(32)) {
        const int a = id_of(call->args[0]);
        return {Operation::magnitude, {a}, abs(range_of(a)), cast<int32_t>(abs(tag(a)))};
      }
    const Call *promise = Call::as_intrinsic(expr, {Call::promise_clamped});
    Value value{.range = stated_range(expr).value_or(constant_integer_bounds(expr)), .expr = expr};
    if (const auto *load = (promise != nullptr ? promise->args[0] : expr).as<Load>();
        load != nullptr && slots_.contains(load->name)) {
      value.operation = Operation::forked;
      value.operands = {slot_of(*load).interior};
      value.general = slot_of(*load).general;
      value.array = load->name;
    } else {
      value.expr = IRMutator::mutate(expr);
    }
    return value;
  }

  Value describe_choice(const Select &op) {
    const int yes = id_of(op.true_value), no = id_of(op.false_value);
    const Expr condition = mutate(op.condition);
    Value value{.range = ConstantInterval::make_union(range_of(yes), range_of(no)),
                .expr = Select::make(condition, tag(yes), tag(no))};
    const std::optional<int> named = graph.find(condition);
    const Expr test = named ? graph.values[*named].expr : condition;
    const auto *less = test.as<LT>();
    const auto *at_most = test.as<LE>();
    if ((less == nullptr && at_most == nullptr) || (less != nullptr ? less->a : at_most->a).type() != Int(32))
      return value;
    value.operation = Operation::choose;
    value.operands = less != nullptr ? std::vector{id_of(less->a), id_of(less->b), yes, no}
                                     : std::vector{id_of(at_most->b), id_of(at_most->a), no, yes};
    // A side of unknown range, such as a parameter, compares the same once it is moved next to the other's.
    for (const int side : {0, 1})
      if (const ConstantInterval other = range_of(value.operands[1 - side]);
          spans_less_than(other, ordered_halves) &&
          !spans_less_than(range_of(value.operands[side]), half_limit))
        value.operands[side] =
            id_of(Max::make(Min::make(tag(value.operands[side]), static_cast<int>(other.max + 1)),
                            static_cast<int>(other.min - 1)));
    return value;
  }

  Expr mutate(const Expr &expr) override {
    return expr.type() == Int(32) && !is_const(expr) ? tag(id_of(expr)) : IRMutator::mutate(expr);
  }
  // What is in these may not be computed ahead of them, or is an address.
  Expr visit(const Let *op) override { return op; }
  Expr visit(const Load *op) override { return op; }
  Expr visit(const Call *op) override {
    return op->is_intrinsic(Call::if_then_else) || op->name == intrinsic::border_index ? op
                                                                                       : IRMutator::visit(op);
  }

  const LoadedBytes &bytes_;
  std::map<std::string, std::map<int64_t, Slot>> slots_;
  std::map<std::vector<int64_t>, int> shapes_;
  std::map<Expr, int, IRDeepCompare> unnamed_;  // of this segment
};

}  // namespace

ValueGraph ValueGraph::of(const StraightLine &line, const LoadedBytes &bytes) {
  Builder builder(bytes);
  for (const Step &step : line.steps) builder.add_step(step);
  return std::move(builder.graph);
}

std::optional<int> ValueGraph::find(const Expr &expr) const {
  if (const Call *tag = intrinsic::match(expr, value_tag)) return tag->args[0].as<IntImm>()->value;
  const auto *variable = expr.as<Variable>();
  const auto named = variable != nullptr ? names.find(variable->name) : names.end();
  return named != names.end() ? std::optional(named->second) : std::nullopt;
}

}  // namespace tilewright::lowering
