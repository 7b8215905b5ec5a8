// Index arithmetic in a form that can be compared.
#pragma once

#include <Halide.h>

#include <map>
#include <set>

namespace tilewright::lowering {

// The values of the enclosing lets that are sums and products, by name.
using Definitions = Halide::Internal::Scope<Halide::Expr>;

// An i32 expression as a sum of products of atoms: variables, and whatever is not +, - or *.
struct Polynomial {
  using Monomial = std::vector<Halide::Expr>;  // sorted
  struct Order {
    bool operator()(const Monomial &a, const Monomial &b) const;
  };
  using Terms = std::map<Monomial, int64_t, Order>;

  Terms terms;  // no coefficient is zero
  int64_t constant = 0;

  static Polynomial of(const Halide::Expr &expr, const Definitions &definitions = Definitions::empty_scope());
  Halide::Expr to_expr() const;
  // The same with shared factors taken out, and the multiples of single atoms last. The addresses of a
  // thread's rows then have all their products in common.
  Halide::Expr factored() const;
  // Removes the term that is a multiple of the variable alone, and returns its coefficient.
  int64_t take(const std::string &variable);
  // The same for all polynomials that differ only in their constant.
  Halide::Expr variable_part() const { return Polynomial{terms}.to_expr(); }
};

inline Halide::Expr variable(const std::string &name) {
  return Halide::Internal::Variable::make(Halide::Int(32), name);
}

// Whether `expr` is integer or boolean arithmetic on variables outside `excluded`, with no load.
bool is_index_arithmetic(const Halide::Expr &expr, const std::set<std::string> &excluded);

// Substitutes every let that is index arithmetic, so that each address stands whole where it is used.
Halide::Internal::Stmt inline_index_lets(const Halide::Internal::Stmt &statement);

// The parts of a Block in their order, or any other statement alone.
std::vector<Halide::Internal::Stmt> parts_of(const Halide::Internal::Stmt &statement);

// The names of the lets and loops inside `statement`.
std::set<std::string> names_bound_in(const Halide::Internal::Stmt &statement);

// For remarks: the stage that a loop belongs to, or the array that a buffer holds, from Halide's name for it.
std::string stage_of(const std::string &name);

// The buffers that a statement loads, stores and allocates.
struct BufferUse {
  std::set<std::string> loaded, stored, allocated;
};
BufferUse buffers_used_in(const Halide::Internal::Stmt &statement);

Halide::Internal::Stmt serial_loop(const std::string &name, const Halide::Expr &extent,
                                   const Halide::Internal::Stmt &body);

// Starts to fetch `count` elements of the buffer that `load` reads into the L2 cache. They need not exist.
Halide::Internal::Stmt prefetch(const Halide::Internal::Load &load, const Halide::Expr &first,
                                const Halide::Expr &count);

// `body` once for each of the first `count` indices of `loop`.
Halide::Internal::Stmt unroll(const Halide::Internal::For &loop, const Halide::Internal::Stmt &body,
                              int64_t count);

}  // namespace tilewright::lowering
