// A fused node is computed over its consumers' whole windows, and so also outside the image. Those values are
// never used, since a stencil reads through its border; but computing them must not read outside any array.
#include "compiler/lower/lowering.h"

#include <stdexcept>

#include "compiler/codegen/element_types.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/repeats.h"
#include "compiler/lower/constant_table.h"
#include "compiler/lower/narrow_arithmetic.h"
#include "compiler/lower/scalars.h"
#include "runtime/array/convert.h"

namespace tilewright {
namespace {

using namespace Halide;
using Internal::Call;
using Index = std::vector<Expr>;

// The late passes know their own loops and stages by a `tw_` in the name.
std::string func_name(const Node &node) {
  std::string name = node.name;
  for (size_t tag = 0; (tag = name.find("tw_", tag)) != std::string::npos;) name[tag] = 'T';
  return name;
}

constexpr size_t most_inlined_constants = 16;

bool is_tiled(const Node &node) {
  return node.storage == Storage::tile || node.storage == Storage::shared;
}

Field reindexed(const std::string &name, const Field &field,
                const std::function<Expr(const Expr &index, const Expr &size)> &change) {
  return define(name, field.shape, [&](Index index) {
    for (int axis = 0; axis < field.rank() - (field.has_interleaved_channels() ? 1 : 0); ++axis)
      index[axis] = change(index[axis], field.shape[axis]);
    return field.at(index);
  });
}

// For an array that is only ever read inside, which bounds inference may not be able to tell.
Field promised(const Field &field) {
  return define("inside", field.shape, [&](Index index) {
    for (int axis = 0; axis < field.rank(); ++axis)
      index[axis] = unsafe_promise_clamped(index[axis], 0, field.shape[axis] - 1);
    return field.at(index);
  });
}

// Readable anywhere.
Field confined(const Field &field) {
  return reindexed("confined", field, [](const Expr &index, const Expr &size) {
    return border_index(index, size, static_cast<int>(Border::replicate), 0);
  });
}

Field constant_array(const Node &node, const Index &shape) {
  const Type type = halide_type_of(node.type.element);
  const std::vector<double> &values = node.attributes.list("value");
  Func flat;
  if (values.size() <= most_inlined_constants) {
    Stages inlined;
    flat = constant_table("constant", type, values, inlined).func;
  } else {
    Buffer<> buffer(type, static_cast<int>(values.size()));
    with_element_type(node.type.element, [&](auto zero) {
      using T = decltype(zero);
      std::ranges::transform(values, static_cast<T *>(buffer.data()),
                             [](double value) { return convert_scalar<T>(value); });
    });
    const Var i;
    flat(i) = buffer(i);
  }
  return define(func_name(node), shape, [&](const Index &index) {
    Expr offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) offset = offset * shape[axis] + index[axis];
    return flat(offset);
  });
}

void make_window_symmetric(const Field &result, const Field &source, int radius_x, int radius_y) {
  const std::vector<Var> vars = index_vars(result.rank());
  const Pixel p = pixel_at({vars.begin(), vars.begin() + source.rank()});
  const auto corner = [&](int sign) { return source(p.x + sign * radius_x, p.y + sign * radius_y, 0, p.n); };
  Internal::Function function = result.func.function();
  Expr &value = function.definition().values()[0];
  value = reach(value, {corner(-1), corner(1)});
}

class Lowering {
 public:
  Lowering(const Graph &graph, const std::vector<Func> &inputs)
      : graph_(graph), fields_(graph.nodes.size()), places_(graph.nodes.size()), arithmetic_(graph) {
    for (size_t i = 0; i < inputs.size(); ++i)
      fields_[graph.inputs[i]] = promised({inputs[i], shape_of(graph, graph.nodes[graph.inputs[i]])});
    find_places();
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id)
      if (!fields_[id].func.defined()) lower(id);
  }

  LoweredGraph finish() {
    LoweredGraph lowered{.repeats = repeats_};
    std::map<NodeId, Field> unclaimed;
    for (auto &[id, group] : groups_) {
      if (id == no_node) continue;
      unclaimed[id] = group.nodes.back().field;
      lowered.groups.push_back(group);
    }
    for (const Output &output : graph_.outputs) {
      const auto stored = unclaimed.extract(output.node);
      const Field &field = fields_[output.node];
      if (stored.empty())
        lowered.copies.push_back(define("copy", field.shape, [&](const Index &i) { return field.at(i); }));
      lowered.outputs.push_back(stored.empty() ? lowered.copies.back() : stored.mapped());
    }
    return lowered;
  }

 private:
  struct Place {
    NodeId group = no_node, host = no_node;
    bool overhangs = false;  // may be computed outside its shape
  };

  void find_places() {
    // Only a group with stages in tiles is computed past its edges.
    std::set<NodeId> staged;
    for (const Node &node : graph_.nodes) staged.insert(node.group);
    for (const bool is_final : {false, true})
      for (NodeId id = static_cast<NodeId>(graph_.nodes.size()) - 1; id >= 0; --id) {
        const Node &node = graph_.nodes[id];
        Place &place = places_[id];
        const NodeId group = is_tiled(node) ? node.group : id;
        if (node.storage != Storage::inlined) place = {group, id, is_final && staged.contains(group)};
        for (const NodeId operand : node.operands)
          places_[operand] = {place.group, place.host,
                              places_[operand].overhangs || (place.overhangs && is_local(graph_, node))};
        if (is_stencil(node)) staged.insert(place.group);
      }
  }

  bool is_near(const Node &node) const {
    return is_local(graph_, node) || node.op->op_class == OpClass::stencil;
  }

  // Whether a node's field may be read outside its shape as it is.
  bool tolerates_overhang(NodeId id) const {
    const Node &node = graph_.nodes[id];
    return node.type.shape.empty() || is_tiled(node) || (node.storage == Storage::inlined && is_near(node));
  }

  void lower(NodeId id) {
    const Node &node = graph_.nodes[id];
    const Index shape = shape_of(graph_, node);
    if (is_host_scalar(graph_, id)) {
      fields_[id] = define("scalar", {}, [&](const Index &) { return host_scalar(graph_, id); });
      return;
    }
    if (node.op->op_class == OpClass::source) {
      fields_[id] = promised(constant_array(node, shape));
      return;
    }
    std::vector<Field> operands;
    const bool reads_outside = places_[id].overhangs && is_local(graph_, node);
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      const NodeId operand = node.operands[position];
      const bool confine =
          reads_outside && !tolerates_overhang(operand) && follows_pixels(graph_, node, position);
      operands.push_back(confine ? confined(fields_[operand]) : fields_[operand]);
    }
    LoweredNode lowered{.id = id, .host = places_[id].host};
    const Operation operation{operands, node.attributes, shape, halide_type_of(node.type.element),
                              lowered.stages};
    Field result = run_algorithm(id, operation);
    if (node.op->op_class == OpClass::stencil && !is_stencil(node)) lowered.stages.clear();
    if (is_stencil(node)) {
      if (node.op->radius(node.attributes).is_separable != std::ranges::any_of(lowered.stages, &Stage::turns))
        throw std::logic_error(node.op->name + " must call define_columns if, and only if, it is separable");
      fit_borders_to_tiles(result, lowered.stages);
    }

    if (node.storage != Storage::inlined && node.op->op_class != OpClass::scan) {
      const bool confine = is_tiled(node) && !is_near(node);
      const Field inner = confine ? confined(result) : result;
      result = define(func_name(node), shape, [&](const Index &i) { return inner.at(i); });
    }
    lowered.field = result;
    stored_[id] = result;
    fields_[id] = node.storage == Storage::whole ? promised(result) : result;
    groups_[places_[id].group].nodes.push_back(lowered);
  }

  Field run_algorithm(NodeId id, const Operation &operation) {
    const Node &node = graph_.nodes[id];
    if (node.body) return loop_result(id, operation);
    if (node.op->op_class == OpClass::recurrence && repeat_of(node) == no_repeat) return repeat_result(node);
    return arithmetic_.lower(id, operation);
  }

  Field repeat_result(const Node &node) {
    const RepeatOperands parts(node);
    const auto [entry, is_new] = repeat_positions_.try_emplace(parts.states[0], repeats_.size());
    const auto fields_of = [&](const std::vector<NodeId> &ids) {
      std::vector<Field> fields;
      for (const NodeId id : ids) fields.push_back(stored_.contains(id) ? stored_[id] : fields_[id]);
      return fields;
    };
    const Node &stop = graph_.nodes[parts.stop];
    if (is_new)
      repeats_.push_back(lower_repeat(fields_of(parts.states), fields_of(parts.next), fields_[parts.stop],
                                      stop.op->name != "constant" || stop.attributes.integer("value") != 0,
                                      host_scalar(graph_, parts.steps)));
    return final_state(repeats_[entry->second], node.attributes.integer("result"));
  }

  // An operator may be several stencils in a row, each but the last ending in the stage before the next
  // border.
  static void fit_borders_to_tiles(Field &result, const Stages &stages) {
    const Stage *padded = nullptr;
    for (const Stage &stage : stages) {
      if (stage.role != Role::padded) continue;
      if (padded != nullptr)
        make_window_symmetric((&stage - 1)->field, padded->field, padded->radius_x, padded->radius_y);
      intrinsic::narrow_borders(stage.field.func);
      padded = &stage;
    }
    if (padded == nullptr) return;
    const Field inner = result;
    result = define("window", inner.shape, [&](const Index &index) { return inner.at(index); });
    // Nothing past a turning pass may read the padded image, which a schedule can then compute inside that
    // pass.
    const auto turn = std::ranges::find_if(stages, &Stage::turns);
    if (turn == stages.end()) {
      make_window_symmetric(result, padded->field, padded->radius_x, padded->radius_y);
    } else {
      make_window_symmetric(turn->field, padded->field, 0, padded->radius_y);
      make_window_symmetric(result, turn->field, padded->radius_x, 0);
    }
  }

  Field loop_result(NodeId id, const Operation &operation) {
    const Node &node = graph_.nodes[id];
    const auto count = static_cast<size_t>(node.attributes.integer("states"));
    return define("loop", operation.shape, [&](const Index &index) {
      State &last = loops_[{node.body.get(), node.operands, places_[id].group}];
      if (last.empty()) {
        State given;
        for (const Field &operand : operation.operands) given.push_back(operand.broadcast_at(index));
        const auto body_output = [&](State state, size_t output) {
          state.insert(state.end(), given.begin() + 1 + static_cast<ptrdiff_t>(count), given.end());
          return evaluate_body(*node.body, state, output);
        };
        const auto next = [&](const State &state) {
          State result;
          for (size_t i = 0; i < count; ++i) result.push_back(body_output(state, i + 1));
          return result;
        };
        const State initial(given.begin() + 1, given.begin() + 1 + static_cast<ptrdiff_t>(count));
        last = iterate({operation.shape, host_scalar(graph_, node.operands[0]), initial,
                        [&](const State &state) { return body_output(state, 0); }, next},
                       operation.stages);
      }
      return last[node.attributes.integer("result")];
    });
  }

  const Graph &graph_;
  std::vector<Field> fields_;  // as consumers read them
  std::vector<Place> places_;
  NarrowArithmetic arithmetic_;
  std::map<NodeId, Field> stored_;
  std::vector<LoweredRepeat> repeats_;
  std::map<NodeId, size_t> repeat_positions_;  // by the first state
  std::map<NodeId, LoweredGroup> groups_;
  std::map<std::tuple<const Graph *, std::vector<NodeId>, NodeId>, State> loops_;
};

}  // namespace

LoweredGraph lower_graph(const Graph &graph, const std::vector<Func> &inputs) {
  return Lowering(graph, inputs).finish();
}

}  // namespace tilewright
