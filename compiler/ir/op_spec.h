// The one declaration of each operator. Help, validation, the reference page and the tests derive from it.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/ir/ir.h"

namespace tilewright {

// Passes and schedules consult the class, never the name.
enum class OpClass {
  source,          // input, param, constant, size
  pointwise,       // reads only the same pixel (any of its channels), after broadcasting
  view,            // reads one element from somewhere else, at next to no cost: crop, pad, flip, slices
  stencil,         // reads a window about the same pixel of its first operand, and keeps height and width
  lookup,          // reads one element of a table, where another operand says
  fold,            // combines the elements along short axes, such as a pixel's channels or a window's taps
  resample,        // reads a few elements from anywhere
  reduction,       // needs a pass over the whole array before its first result
  axis_reduction,  // combines the elements along one long axis
  scan,            // each element follows from the one before it on an axis
  sweep,           // walks a stored image in passes of its own, and fuses with nothing
  iteration,       // the loop
  recurrence,      // a `repeat` and its states
};

enum class ArgumentKind {
  array,   // an operand: any value
  scalar,  // an operand: a value of rank 0, which may be known only at run time
  integer,
  real,
  choice,
  type,
  list,  // of numbers; a single number is a list of one, and a list of lists is flattened
};

struct ArgumentSpec {
  std::string name;
  ArgumentKind kind = ArgumentKind::array;
  std::string help;
  std::optional<Attribute> default_value;  // none: required
  std::optional<double> min, max;
  std::vector<std::string> choices;
  bool repeated = false;     // an operand that takes all the remaining positional arguments
  std::string row_length;    // for a list: the argument that a list of lists sets to the length of its rows
  bool is_list = false;      // a repeated operand that is written as one list, such as a shape
  bool per_channel = false;  // a list of one number, or of one for each channel
  bool is_flag = false;      // an integer that is written `true` or `false`
};

// How far results may be from the library that the operator names, or from one another across targets: at
// most `share` of the elements differ by more than `absolute + relative * |expected|`.
struct Tolerance {
  double absolute = 0, relative = 0, share = 0;
  std::string reason;
};

struct Radius {
  int x = 0, y = 0;
  bool is_separable = false;     // one step down columns, then one along rows
  bool is_laborious = false;     // a pixel takes so much code that a GPU thread should have only one
  bool has_many_passes = false;  // along rows and then down columns, each with a border of its own
};

// The indices on one axis of an operand that are read for the index i on an axis of the result:
// sign * start + offset + step * i, and up to `halo` on either side.
struct AxisRead {
  static constexpr int64_t resized = 0;  // as a step: the ratio of the two sizes, with a filter's support

  int along = no_axis;  // the result's axis; with none, any index may be read
  int64_t step = 1;
  Dim start;
  int sign = 1;
  int64_t offset = 0;
  int halo = 0;
  bool bordered = false;  // the index itself may lie outside, where a border stands in for it
};
using RegionMap = std::vector<AxisRead>;  // by the operand's axis

// What an operator's inference function may ask and do. New nodes go before the one being inferred.
class Inference {
 public:
  virtual ~Inference() = default;

  virtual int operand_count() const = 0;
  virtual ValueType operand(int index) const = 0;
  // A number as written, which has no type of its own yet and so reads as i32 or f32.
  virtual bool is_literal(int index) const = 0;
  // Whether the operand is a literal that `type` holds. A float type holds every literal.
  virtual bool is_literal_of(int index, tw_type type) const = 0;
  virtual Attributes &attributes() = 0;  // may be normalised, e.g. a size derived from a sigma
  // Converts an operand as `u8(x)` and its like do; a literal just takes the type.
  virtual void convert_operand(int index, tw_type type) = 0;
  // An operand that must be an integer host scalar, as a size.
  virtual Dim operand_as_dim(int index) = 0;
  // Folded where it can be. `op` is one of + - * // min max == <= <; a comparison is only for `require`.
  virtual Dim compute(std::string_view op, Dim a, Dim b) = 0;
  // An error now if `condition` is a constant zero, else a check at run time.
  virtual void require(Dim condition, const std::string &message) = 0;
  // The NumPy broadcast of two shapes. Only a constant 1 stretches; other sizes are required to be equal.
  virtual std::vector<Dim> broadcast(const std::vector<Dim> &a, const std::vector<Dim> &b) = 0;
  // An error at the node's location, after the operator's name.
  [[noreturn]] virtual void fail(const std::string &message) const = 0;
  // Ends the inference of an operator that takes each channel on its own, which then gets fewer at a time.
  virtual void ask_for_fewer_channels() = 0;

  // For an operator that is composed of others.
  virtual const Graph &graph() const = 0;
  virtual NodeId value(int index) = 0;  // an operand
  virtual NodeId value(Dim size) = 0;
  virtual NodeId convert(NodeId id, tw_type type) = 0;
  virtual NodeId add(std::string_view op, const std::vector<NodeId> &operands,
                     Attributes attributes = {}) = 0;
  ValueType type_of(NodeId id) const { return graph().nodes[id].type; }
};

struct OpSpec {
  std::string name;
  std::string summary;
  OpClass op_class = OpClass::pointwise;
  std::vector<ArgumentSpec> arguments;
  std::vector<tw_type> types;  // allowed for the first operand; empty for all
  ValueType (*infer)(Inference &) = nullptr;
  // Adds the nodes that the operator stands for, and gives the last; or `no_node`, to be a node itself.
  NodeId (*compose)(Inference &) = nullptr;
  Radius (*radius)(const Attributes &) = nullptr;  // of a stencil
  // See compiler/ir/regions.h. A pointwise operator or a stencil needs none.
  RegionMap (*reads)(const Graph &, const Node &, int operand) = nullptr;
  bool each_channel = false;  // of an image is treated on its own, so that there may be any number
  std::string border;
  std::string equals;           // the library call
  Tolerance library_tolerance;  // against that call, where the arithmetic is not integer
  Tolerance target_tolerance;   // between targets, for float results; zero if they are identical
  std::string example;          // a chain
  bool hidden = false;          // reached through syntax, like `+`; or, if named `_NAME`, by the library
  std::string symbol;           // that syntax
  bool keeps_literals = false;  // given only literals, it gives a literal
  bool is_dense = false;        // always stored, with no gaps between its rows
  bool passes_through = false;  // a result of its first operand's type and shape is that operand
  // Of a table. A row whose first cell is 0 is unused.
  std::vector<std::string> columns;
};

inline bool takes_image(const OpSpec &op) {
  return !op.arguments.empty() && op.arguments[0].name == "image";
}

inline bool is_always_stored(const Node &node) {
  const OpClass kind = node.op->op_class;
  return kind == OpClass::reduction || kind == OpClass::axis_reduction || kind == OpClass::scan ||
         kind == OpClass::sweep || kind == OpClass::recurrence || node.op->is_dense;
}

const std::vector<OpSpec> &all_operators();
const OpSpec *find_operator(std::string_view name);

}  // namespace tilewright
