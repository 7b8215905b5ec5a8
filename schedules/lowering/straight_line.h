// The fast body of a GPU thread as a list of steps, and the rewrites of that list.
#pragma once

#include "schedules/lowering/index_form.h"

namespace tilewright::lowering {

// Either a named value or a statement. Names are unique.
struct Step {
  std::string name;
  Halide::Expr value;
  Halide::Internal::Stmt statement;
};

struct StraightLine {
  std::vector<Step> steps;
  // The small arrays that could not become named values, by name.
  std::map<std::string, Halide::Internal::Stmt> allocations;

  // Of a statement with no loops.
  static StraightLine of(const Halide::Internal::Stmt &statement);
  Halide::Internal::Stmt to_statement() const;
};

// What the fast body relies on, each condition once.
class Assumptions {
 public:
  void at_most_zero(const Polynomial &value);
  // `divisor` is a power of two.
  void divisible(const Halide::Expr &value, int divisor);
  bool empty() const { return limits_.empty() && divisors_.empty(); }
  Halide::Expr condition() const;

 private:
  std::map<Halide::Expr, int64_t, Halide::Internal::IRDeepCompare> limits_;
  std::map<Halide::Expr, int, Halide::Internal::IRDeepCompare> divisors_;
};

// Byte `position` of a 32-bit word that was loaded whole.
struct ByteOfWord {
  Halide::Expr word;
  int position = 0;
};
using LoadedBytes = std::map<std::string, ByteOfWord>;  // by the name of the step

// Joins neighbouring loads, and neighbouring stores, into aligned accesses of 4 to 16 bytes. `memories` gives
// the kind of each buffer that the kernel allocates itself.
LoadedBytes widen_accesses(StraightLine &line, const Definitions &definitions,
                           const std::map<std::string, Halide::MemoryType> &memories,
                           Assumptions &assumptions);

// Does 8 and 16-bit arithmetic in 32 bits wherever it cannot overflow. A GPU has no narrower registers, and
// would otherwise mask after every step.
void promote_arithmetic(StraightLine &line, const LoadedBytes &bytes);

// Turns weighted sums of loaded bytes into CUDA's dot-product instructions, which need no unpacking.
void use_dot_products(StraightLine &line, const LoadedBytes &bytes);

}  // namespace tilewright::lowering
