#include "compiler/codegen/read_ahead.h"

#include <numeric>

#include "compiler/codegen/passes.h"

namespace tilewright::lowering {
namespace {

using namespace Halide;
using namespace Halide::Internal;

// What the fastest GPUs read in the time of two accesses to memory.
constexpr int lead_bytes = 4 << 20;
constexpr int word_bytes = 4;

// These follow the name of a stride: the index of its axis' last row, or 0 if that is negative; and how many
// rows of bytes make the lead.
constexpr std::string_view stride_tag = ".stride.", span_tag = ".tw_span", lead_tag = ".tw_lead";

bool names(const Expr &atom, std::string_view part) {
  const auto *variable = atom.as<Variable>();
  return variable != nullptr && variable->name.find(part) != std::string::npos;
}

// The strides that an index follows, the innermost first.
std::set<std::string> strides_of(const RowRead &read) {
  std::set<std::string> strides;
  for (const auto &[monomial, coefficient] : read.start.terms)
    for (const Expr &atom : monomial)
      if (names(atom, read.buffer + std::string(stride_tag))) strides.insert(atom.as<Variable>()->name);
  return strides;
}

// The row that is read, modulo the rows from one thread to the next. Nothing unless later threads read later
// rows, which they don't under a transpose or a flip.
std::optional<int64_t> row_in_tile(const RowRead &read, const std::string &stride) {
  int64_t row = 0, step = 0;
  for (const auto &[monomial, coefficient] : read.start.terms) {
    const auto has = [&monomial = monomial](std::string_view part) {
      return std::ranges::any_of(monomial, [&](const Expr &atom) { return names(atom, part); });
    };
    if (!has(stride) || has(".min.")) continue;
    if (monomial.size() == 1)
      row = coefficient;
    else if (has(".thread_id_x") || (has(".thread_id_y") && coefficient < 0))
      return std::nullopt;
    else
      step = std::gcd(step, coefficient);
  }
  return step > 0 ? std::optional((row % step + step) % step) : std::nullopt;
}

class Definer : public IRGraphVisitor {
 public:
  explicit Definer(const Stmt &kernel) : result(kernel) { kernel.accept(this); }

  Stmt result;

 private:
  using IRGraphVisitor::visit;

  void visit(const Variable *op) override {
    const bool is_span = op->name.ends_with(span_tag);
    if ((!is_span && !op->name.ends_with(lead_tag)) || !defined_.insert(op->name).second) return;
    const size_t tag = op->name.rfind(stride_tag);
    const auto field = [&](const char *getter) {
      const Expr descriptor =
          Variable::make(type_of<halide_buffer_t *>(), op->name.substr(0, tag) + ".buffer");
      return Call::make(Int(32), getter, {descriptor, std::stoi(op->name.substr(tag + stride_tag.size()))},
                        Call::Extern);
    };
    const Expr stride = field(Call::buffer_get_stride);
    result = LetStmt::make(
        op->name,
        is_span ? max(stride * (field(Call::buffer_get_extent) - 1), 0) : lead_bytes / max(stride, 1),
        result);
  }

  std::set<std::string> defined_;
};

}  // namespace

Stmt read_ahead_of(const std::vector<RowRead> &reads) {
  std::vector<Stmt> prefetches;
  std::set<std::pair<std::string, int64_t>> own_rows;  // the others are those of the thread's neighbours
  for (const RowRead &read : reads) {
    const std::set<std::string> strides = strides_of(read);
    if (strides.empty()) continue;
    const std::string &inner = *strides.begin(), &outer = *strides.rbegin();
    const std::optional<int64_t> row = row_in_tile(read, inner);
    if (!row || !own_rows.emplace(inner, *row).second) continue;
    // Whole rows, since a view may be much narrower than they are long. Unsigned, so that one test has both
    // ends.
    const auto known = [](const std::string &name) { return cast<uint32_t>(variable(name)); };
    const int per_word = word_bytes / read.element_bytes;
    const Expr lead = known(inner + std::string(lead_tag)) / read.element_bytes * known(inner) / per_word;
    const Expr index = cast<uint32_t>(read.word) + lead;
    const Expr ahead = Load::make(UInt(32), read.buffer, cast<int32_t>(index), {}, {}, const_true(), {});
    prefetches.push_back(
        IfThenElse::make(index < known(outer + std::string(span_tag)) / per_word,
                         Evaluate::make(Call::make(Int(32), read_ahead, {ahead}, Call::Extern))));
  }
  return Block::make(prefetches);
}

Stmt define_reads_ahead(const Stmt &statement) {
  return for_each_kernel(statement, [](const Stmt &kernel) { return Definer(kernel).result; });
}

}  // namespace tilewright::lowering
