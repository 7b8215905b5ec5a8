// A GPU's 32-bit registers, put together from the bytes of others.
#pragma once

#include "compiler/codegen/straight_line.h"

namespace tilewright::lowering {

// A u32 that holds its one, two or four arguments, the first lowest. spell_out_words replaces it.
constexpr const char *packed_word = "tw_packed_word";
// The same, of elements that a thread at an edge has loaded one by one.
constexpr const char *packed_singles = "tw_packed_singles";

// The word with these bytes. One that has no word is zero.
Halide::Expr word_of(std::array<ByteOfWord, 4> bytes);

// PTX's prmt: each digit of `selector` picks one of the eight bytes, or with 8 added, copies of its top bit.
Halide::Expr permuted(const Halide::Expr &low, const Halide::Expr &high, int selector);

// A u32 whose low byte is the floor_sqrt of `n`.
Halide::Expr root_in_low_byte(const Halide::Expr &n);

// Adds to `bytes` each floor_sqrt as the low byte of a float, which spares a stored one its
// conversion.
void hold_roots_as_floats(StraightLine &line, LoadedBytes &bytes);

// The last step of every line. It also drops the promises of ranges, which no back end knows.
void spell_out_words(StraightLine &line, const LoadedBytes &bytes);

}  // namespace tilewright::lowering
