#include <bit>

#include "compiler/codegen/index_form.h"
#include "compiler/codegen/intrinsics.h"
#include "compiler/codegen/passes.h"
#include "compiler/codegen/words.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// The prelude's function for each of LLVM's names that the passes on a thread's code write.
const std::map<std::string, std::string> word_functions = {{"llvm.nvvm.prmt", "tw_word_permute"},
                                                           {"llvm.nvvm.idp4a.u.u", "tw_word_dot4_u"},
                                                           {"llvm.nvvm.idp4a.u.s", "tw_word_dot4_s"},
                                                           {"llvm.nvvm.idp2a.u.u", "tw_word_dot2_u"},
                                                           {"llvm.nvvm.idp2a.s.u", "tw_word_dot2_s"},
                                                           {least_halves, "tw_halves_least"},
                                                           {greatest_halves, "tw_halves_greatest"},
                                                           {"llvm.nvvm.sqrt.approx.ftz.f", "tw_word_root"},
                                                           {"llvm.nvvm.fma.rz.f", "tw_word_floor_onto"},
                                                           {"llvm.nvvm.saturate.f", "tw_word_saturate"},
                                                           {"llvm.fma.f32", "fma"}};

// PoCL adds barriers to a loop whose trips are the same for a whole group. Under a condition, each such loop
// between a kernel's own barriers doubles its compile time, so their trips are made to seem the thread's own.
class TripHider : public IRMutator {
  using IRMutator::visit;

  Stmt visit(const Allocate *op) override {
    shares_ |= op->memory_type == MemoryType::GPUShared;
    return IRMutator::visit(op);
  }
  Stmt visit(const For *op) override {
    if (op->for_type == ForType::GPUThread) thread_ = op->name;
    if (!shares_ || thread_.empty() || op->for_type != ForType::Serial || is_const(op->extent))
      return IRMutator::visit(op);
    const Expr zero = variable(thread_) >> 20;
    return For::make(op->name, op->min, op->extent + zero, op->for_type, op->partition_policy, op->device_api,
                     op->body);
  }

  bool shares_ = false;
  std::string thread_;
};

// For Hopper, NVIDIA's assembler (13.0) makes one instruction of max(min(a, b), 0) == a, whose predicate is
// only a <= b. So a maximum with 0 is never compared for equality. CUDA kernels are spared, since their
// comparisons are of untyped bits, which it leaves alone.
class ClampComparer : public IRMutator {
  using IRMutator::visit;

  // The i32 of which `value` is the maximum with 0, if any.
  Expr unclamped(const Expr &value) const {
    if (value.type().is_vector() || value.type().is_float() || value.type().bits() != 32) return {};
    if (const auto *name = value.as<Variable>())
      return known_.contains(name->name) ? known_.get(name->name) : Expr();
    if (const auto *same = value.as<Cast>()) return unclamped(same->value);
    if (const auto *same = value.as<Reinterpret>()) return unclamped(same->value);
    if (const Call *same = Call::as_intrinsic(value, {Call::bitwise_xor}))
      return is_const_zero(same->args[1]) ? unclamped(same->args[0]) : Expr();
    if (const Call *border = intrinsic::match(value, intrinsic::border_index))
      return unclamped(intrinsic::expand_border_index(border->args));
    const auto *clamp = value.as<Max>();
    return clamp != nullptr && value.type().is_int() && is_const_zero(clamp->b) ? clamp->a : Expr();
  }

  Expr equality(const Expr &a, const Expr &b) {
    for (const auto &[clamped, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (!unclamped(clamped).defined() || is_const(other)) continue;
      const Expr bare = mutate(unclamped(clamped)), rest = cast<int32_t>(mutate(other));
      return select(bare < 0, rest == 0, bare == rest);
    }
    return {};
  }
  Expr visit(const EQ *op) override {
    const Expr spelled = equality(op->a, op->b);
    return spelled.defined() ? spelled : IRMutator::visit(op);
  }
  Expr visit(const NE *op) override {
    const Expr spelled = equality(op->a, op->b);
    return spelled.defined() ? !spelled : IRMutator::visit(op);
  }

  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr bare = unclamped(op->value);
    if (!bare.defined()) return IRMutator::visit(op);
    const std::string name = unique_name('m');
    const ScopedBinding<Expr> binding(known_, op->name, variable(name));
    return LetNode::make(
        name, mutate(bare),
        LetNode::make(op->name, cast(op->value.type(), max(variable(name), 0)), mutate(op->body)));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }

  Scope<Expr> known_;
};

class OpenClAdapter : public IRMutator {
 public:
  explicit OpenClAdapter(const Stmt &kernel) : own_buffers_(buffers_used_in(kernel).allocated) {}

 private:
  using IRMutator::visit;

  // The kernel is given the whole cl_mem, since a sub-buffer can start only at a coarse alignment.
  Expr offset_index(const std::string &buffer, Type type, const Expr &index) {
    if (own_buffers_.contains(buffer)) return mutate(index);
    const Expr offset = cast<int32_t>(device_address(buffer) >> std::countr_zero<unsigned>(type.bytes()));
    if (const auto *ramp = index.as<Ramp>(); ramp != nullptr && ramp->base.type().is_scalar())
      return Ramp::make(mutate(ramp->base) + offset, mutate(ramp->stride), ramp->lanes);
    return mutate(index) + offset;
  }
  // What Halide proved of an index does not hold for a caller's view once its offset is added.
  static ModulusRemainder alignment(const Parameter &parameter, const ModulusRemainder &proven) {
    return parameter.defined() ? ModulusRemainder() : proven;
  }
  Expr visit(const Load *op) override {
    return Load::make(op->type, op->name, offset_index(op->name, op->type, op->index), op->image, op->param,
                      mutate(op->predicate), alignment(op->param, op->alignment));
  }
  Stmt visit(const Store *op) override {
    return Store::make(op->name, mutate(op->value), offset_index(op->name, op->value.type(), op->index),
                       op->param, mutate(op->predicate), alignment(op->param, op->alignment));
  }
  // Halide's C printer takes no care of an unsigned zero divisor.
  template <typename Division>
  Expr divide(const Division *op) {
    if (!op->type.is_uint() || is_positive_const(op->b)) return IRMutator::visit(op);
    const std::string name = unique_name('d');
    const Expr divisor = Variable::make(op->type, name);
    return Let::make(
        name, mutate(op->b),
        select(divisor == 0, make_zero(op->type), Division::make(mutate(op->a), max(divisor, 1))));
  }
  Expr visit(const Div *op) override { return divide(op); }
  Expr visit(const Mod *op) override { return divide(op); }
  // Halide prints a line for each of these, and they would be a third of the source.
  Expr visit(const Cast *op) override {
    const Expr value = mutate(op->value);
    const auto *inner = value.as<Cast>();
    const auto is_word = [](Type type) { return type.is_int_or_uint() && type.bits() == 32; };
    if (inner != nullptr && is_word(value.type()) && inner->value.type().is_int_or_uint() &&
        op->type.is_int_or_uint() && !op->type.is_bool() && !inner->value.type().is_bool() &&
        op->type.bits() <= 32)
      return inner->value.type() == op->type ? inner->value : Cast::make(op->type, inner->value);
    return Cast::make(op->type, value);
  }
  // C would multiply these as ints, and overflow.
  Expr visit(const Mul *op) override {
    if (op->type != UInt(16)) return IRMutator::visit(op);
    return Cast::make(op->type, Cast::make(UInt(32), mutate(op->a)) * Cast::make(UInt(32), mutate(op->b)));
  }
  // The printer takes the text of a let's value for a name, and spoils one such as -1 or inf_f32().
  template <typename LetNode>
  auto visit_let(const LetNode *op) -> decltype(op->body) {
    const Expr value = mutate(op->value);
    if (is_const(value)) return mutate(substitute(op->name, value, op->body));
    return LetNode::make(op->name, value, mutate(op->body));
  }
  Expr visit(const Let *op) override { return visit_let(op); }
  Stmt visit(const LetStmt *op) override { return visit_let(op); }
  // It would print the least i32 as the negation of a long.
  Expr visit(const IntImm *op) override {
    if (op->type != Int(32) || op->value != INT32_MIN) return op;
    return Call::make(op->type, "as_int", {make_const(UInt(32), uint64_t{1} << 31)}, Call::PureExtern);
  }
  // And an f64 constant as an f32.
  Expr visit(const FloatImm *op) override {
    if (op->type.bits() != 64) return op;
    return Reinterpret::make(op->type, make_const(UInt(64), std::bit_cast<uint64_t>(op->value)));
  }
  Expr visit(const Call *op) override {
    if (const auto function = word_functions.find(op->name); function != word_functions.end())
      return Call::make(op->type, function->second, mutate(op->args), Call::PureExtern);
    if (op->type.element_of() == Float(32) && (op->is_intrinsic(Call::strict_div) || op->name == "sqrt_f32"))
      return by_lanes(op->name == "sqrt_f32" ? "tw_root" : "tw_divide", op);
    // Compilers take OpenCL's own for C's, which are undefined where a signed result would overflow.
    if (op->is_intrinsic({Call::abs, Call::absd}) && op->args[0].type().is_int() && op->type.is_scalar())
      return distance(op->args[0], op->args.size() > 1 ? op->args[1] : make_zero(op->args[0].type()));
    if (op->type.is_scalar() && op->type.is_float() && is_rounding_or_exp(*op)) return keeping_nan(*op);
    if (op->name != intrinsic::floor_sqrt || op->type.is_vector()) return IRMutator::visit(op);
    return mutate(cast<int32_t>(root_in_low_byte(op->args[0]) & 255));
  }

  static bool is_rounding_or_exp(const Call &call) {
    const std::string function = call.name.substr(0, call.name.find("_f"));
    return call.is_intrinsic(Call::round) || function == "floor" || function == "ceil" ||
           function == "trunc" || function == "exp";
  }

  // PoCL's library converts the argument to an integer, which is undefined for a NaN that its compiler sees.
  Expr keeping_nan(const Call &call) {
    const std::string name = unique_name('x');
    const Expr x = Variable::make(call.type, name);
    const Expr result =
        Call::make(call.type, call.name, {select(is_nan(x), make_zero(call.type), x)}, call.call_type);
    return Let::make(name, mutate(call.args[0]), select(is_nan(x), x, result));
  }

  Expr distance(const Expr &from, const Expr &to) {
    const std::string left = unique_name('a'), right = unique_name('b');
    const Expr a = Variable::make(from.type(), left), b = Variable::make(to.type(), right);
    const Type type = from.type().with_code(Type::UInt);
    const Expr result = select(a < b, cast(type, b) - cast(type, a), cast(type, a) - cast(type, b));
    return mutate(Let::make(left, from, Let::make(right, to, result)));
  }

  // A call of one of the prelude's functions, which take scalars.
  Expr by_lanes(const std::string &function, const Call *op) {
    const std::vector<Expr> arguments = mutate(op->args);
    std::vector<Expr> lanes;
    for (int lane = 0; lane < op->type.lanes(); ++lane) {
      std::vector<Expr> own = arguments;
      if (op->type.is_vector())
        for (Expr &argument : own) argument = Shuffle::make_extract_element(argument, lane);
      lanes.push_back(Call::make(Float(32), function, own, Call::PureExtern));
    }
    return Shuffle::make_concat(lanes);
  }

  std::set<std::string> own_buffers_;
};

}  // namespace

Stmt adapt_to_opencl(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) {
    return OpenClAdapter(kernel).mutate(ClampComparer().mutate(TripHider().mutate(kernel)));
  });
}

}  // namespace tilewright::lowering
