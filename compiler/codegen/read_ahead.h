// Threads that compute much are too few at once to keep a GPU's memory busy. So each asks for what a thread
// some rows below it will read.
#pragma once

#include "compiler/codegen/index_form.h"

namespace tilewright::lowering {

// A call whose argument is a load. A GPU with a large L2 cache only starts to fetch that into it, and others
// do nothing.
constexpr const char *read_ahead = "tw_read_ahead";

// Neighbouring elements that a thread loads.
struct RowRead {
  std::string buffer;
  int element_bytes;
  Polynomial start;   // their index, less a constant
  Halide::Expr word;  // the index of a 32-bit word among them
};

// The prefetches for a thread's reads, none of which leaves its buffer. Undefined if there are none.
Halide::Internal::Stmt read_ahead_of(const std::vector<RowRead> &reads);

// Defines, on the host, what a kernel's prefetches need to know of its buffers.
Halide::Internal::Stmt define_reads_ahead(const Halide::Internal::Stmt &statement);

}  // namespace tilewright::lowering
