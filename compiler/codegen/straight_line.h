// The body of a GPU thread as a list of steps, and the rewrites of that list.
#pragma once

#include "compiler/codegen/index_form.h"

namespace tilewright::lowering {

// What the fast code relies on, each condition once.
class Assumptions {
 public:
  void at_most_zero(const Polynomial &value);
  // `divisor` is a power of two.
  void divisible(const Halide::Expr &value, int divisor);
  bool empty() const { return limits_.empty() && divisors_.empty(); }

  // That the thread touches no edge; and that, besides, its arrays are aligned. These are variables, so they
  // may be used before every assumption is known.
  Halide::Expr interior() const;
  Halide::Expr all() const;
  Halide::Internal::Stmt define_around(const Halide::Internal::Stmt &statement) const;

 private:
  std::string name_ = Halide::Internal::unique_name("assumed");
  std::map<Halide::Expr, int64_t, Halide::Internal::IRDeepCompare> limits_;
  std::map<Halide::Expr, int, Halide::Internal::IRDeepCompare> divisors_;
};

// A loaded value or a store's predicate in two forms: one for the interior, and one that is right anywhere.
// The first is a load or true, and neither uses a name that the body defines.
constexpr const char *two_forms = "tw_two_forms";

// Either a named value or a statement. Names are unique.
struct Step {
  std::string name;
  Halide::Expr value;
  Halide::Internal::Stmt statement;
};

// Appends a step that gives `value` a name, and returns that name.
Halide::Expr named(std::vector<Step> &steps, const Halide::Expr &value);

struct StraightLine {
  std::vector<Step> steps;
  // The small arrays that could not become named values, by name.
  std::map<std::string, Halide::Internal::Stmt> allocations;

  // Of a statement with no loops. It settles the two_forms that read the thread's own arrays: at an edge, the
  // thread copies such an array to memory, where it can be indexed.
  static StraightLine of(const Halide::Internal::Stmt &statement, const Assumptions &assumptions);
  Halide::Internal::Stmt to_statement() const;
};

// Values that are computed in one of two ways, behind a single branch.
class Fork {
 public:
  explicit Fork(Halide::Type type);

  // Whether a buffer only carries a fork's values across its branch.
  static bool owns(const std::string &buffer) { return buffer.starts_with("tw_forked"); }

  // The value, for the steps that follow the branch.
  Halide::Expr add(const Halide::Expr &fast, const Halide::Expr &general);
  // `fast_values` are defined, and `general_prologue` runs, on that side of the branch alone.
  Step branch(StraightLine &line, const Halide::Expr &is_fast, const std::vector<Step> &fast_values,
              const std::vector<Step> &general_prologue) const;

 private:
  Halide::Type type_, held_;
  std::string array_ = Halide::Internal::unique_name("tw_forked");
  std::vector<Step> fast_, general_;
};

// Byte `position` of a 32-bit word that was loaded whole.
struct ByteOfWord {
  Halide::Expr word;
  int position = 0;
  Halide::Expr word_before;  // in memory, if that was loaded too
};
using LoadedBytes = std::map<std::string, ByteOfWord>;  // by the name of the step

struct Widening {
  const Definitions &definitions;
  const std::map<std::string, Halide::MemoryType> &memories;  // of the buffers that the kernel allocates
  bool serves_all_threads = false;  // else the line runs only where every assumption holds
  // The schedule is not a user's. No line then reads from shared memory what it has stored there, though
  // Halide puts all of a kernel's shared arrays in one buffer.
  bool is_ours = false;
};

// Joins neighbouring loads, and neighbouring stores, into aligned accesses of 4 to 16 bytes, and settles the
// remaining two_forms.
LoadedBytes widen_accesses(StraightLine &line, const Widening &widening, Assumptions &assumptions);

// Computes first whether all of a line's shortcuts are open, and then branches to a line that takes them all
// or to one that takes none. `finish` is applied to each of those, or to the line itself if it stays whole.
void take_shortcuts(StraightLine &line, const std::function<void(StraightLine &)> &finish);

// Loads neighbouring bytes of a row whose place comes from a table as whole words.
void load_windows(StraightLine &line, const Widening &widening, LoadedBytes &bytes);

// The range of a floor_sqrt or a promise_clamped, which Halide does not see.
std::optional<Halide::Internal::ConstantInterval> stated_range(const Halide::Expr &expr);

// Does 8 and 16-bit arithmetic in 32 bits wherever it cannot overflow. A GPU has no narrower registers, and
// would otherwise mask after every step.
void promote_arithmetic(StraightLine &line, const LoadedBytes &bytes);

// Computes two values in each register, wherever their ranges fit in 16 bits and that saves instructions.
void pair_lanes(StraightLine &line, const LoadedBytes &bytes);

// Turns weighted sums of loaded bytes into dot-product instructions, which need no unpacking.
void use_dot_products(StraightLine &line, const LoadedBytes &bytes);

}  // namespace tilewright::lowering
