// Functions that OpenCL kernels call, and OpenCL lacks.
#include "compiler/codegen/passes.h"
#include "compiler/codegen/read_ahead.h"

namespace tilewright::lowering {
namespace {

// OpenCL lets a device be 2.5 units in the last place off in an f32 quotient, and 3 in a root. The runtime
// defines TW_ROUNDS_DIVISION where the device rounds them correctly. Elsewhere these functions take the
// device's answer as an estimate, and correct it by its remainder, which is small enough to be exact in 32
// bits.
constexpr std::string_view division = R"(#ifdef TW_ROUNDS_DIVISION
#define tw_divide(a, b) ((a) / (b))
#define tw_root(a) sqrt(a)
#else
/* Whether a number is neither 0, infinite nor NaN. */
int tw_is_ordinary(float x) { return (as_uint(x) & 0x7fffffffu) - 1u < 0x7f7fffffu; }

/* The 24 digits of an ordinary number, and the biased exponent of the first, which is 1. */
uint tw_digits(float x, int *exponent) {
  const uint bits = as_uint(x) & 0x7fffffffu;
  const uint shift = bits < 0x800000u ? clz(bits) - 8u : 0u;
  *exponent = bits < 0x800000u ? 1 - (int)shift : (int)(bits >> 23);
  return ((bits << shift) & 0x7fffffu) | 0x800000u;
}

/* The bits of the nearest float to 25 digits, of which more follow unless the remainder is 0. */
uint tw_nearest(uint digits, int remainder, int exponent) {
  if (exponent > 254) return 0x7f800000u;
  const uint dropped = (uint)clamp(2 - exponent, 1, 26);
  const uint breaks_tie = remainder != 0 ? 1u : (digits >> dropped) & 1u;
  return ((uint)(max(exponent, 1) - 1) << 23) + ((digits + (1u << (dropped - 1u)) - 1u + breaks_tie) >> dropped);
}

float tw_divide(float a, float b) {
  const uint sign = (as_uint(a) ^ as_uint(b)) & 0x80000000u;
  if (!tw_is_ordinary(a) || !tw_is_ordinary(b)) {
    const uint top = as_uint(a) & 0x7fffffffu, bottom = as_uint(b) & 0x7fffffffu;
    if (top == bottom || max(top, bottom) > 0x7f800000u) return NAN;
    return as_float(sign | (top > bottom ? 0x7f800000u : 0u));
  }
  int above, below;
  uint top = tw_digits(a, &above);
  const uint bottom = tw_digits(b, &below);
  if (top < bottom) top <<= 1, --above;
  uint digits = (uint)((float)top / (float)bottom * 0x1p24f);
  int remainder = as_int((top << 24) - digits * bottom);
  while (remainder < 0) --digits, remainder += (int)bottom;
  while (remainder >= (int)bottom) ++digits, remainder -= (int)bottom;
  return as_float(sign | tw_nearest(digits, remainder, above - below + 127));
}

float tw_root(float a) {
  if (as_uint(a) > 0x80000000u) return NAN;
  if (!tw_is_ordinary(a)) return a;
  int exponent;
  uint square = tw_digits(a, &exponent);
  if ((exponent & 1) == 0) square <<= 1, --exponent;
  uint digits = (uint)sqrt((float)square * 0x1p25f);
  int remainder = as_int((square << 25) - digits * digits);
  while (remainder < 0) --digits, remainder += (int)(2u * digits + 1u);
  while (remainder > (int)(2u * digits)) remainder -= (int)(2u * digits + 1u), ++digits;
  return as_float(tw_nearest(digits, remainder, (exponent + 127) / 2));
}
#endif
)";

// NVIDIA's compiler takes PTX. For the others, every selector and weight is a constant, so these fold to a
// few shifts and masks. tw_word_root is good to 3 units in the last place.
constexpr std::string_view words = R"(#if defined(__NV_CL_C_VERSION) && TW_NVIDIA_CAPABILITY >= 61
#define TW_PTX(type, name, text) type name(type a, type b, type c) { \
  type r; asm(text " %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c)); return r; }
TW_PTX(uint, tw_word_permute, "prmt.b32")
TW_PTX(int, tw_word_dot4_u, "dp4a.u32.u32")
TW_PTX(int, tw_word_dot4_s, "dp4a.u32.s32")
TW_PTX(int, tw_dot2_low_u, "dp2a.lo.u32.u32")
TW_PTX(int, tw_dot2_high_u, "dp2a.hi.u32.u32")
TW_PTX(int, tw_dot2_low_s, "dp2a.lo.s32.u32")
TW_PTX(int, tw_dot2_high_s, "dp2a.hi.s32.u32")
#define tw_word_dot2_u(w, x, high, sum) ((high) ? tw_dot2_high_u(w, x, sum) : tw_dot2_low_u(w, x, sum))
#define tw_word_dot2_s(w, x, high, sum) ((high) ? tw_dot2_high_s(w, x, sum) : tw_dot2_low_s(w, x, sum))
float tw_word_root(float a) { float r; asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(a)); return r; }
float tw_word_saturate(float a) { float r; asm("cvt.sat.f32.f32 %0, %1;" : "=f"(r) : "f"(a)); return r; }
float tw_word_floor_onto(float a, float b, float c) {
  float r; asm("fma.rz.f32 %0, %1, %2, %3;" : "=f"(r) : "f"(a), "f"(b), "f"(c)); return r;
}
#else
#define TW_BYTE(x, i) (((uint)(x) >> 8 * (i)) & 255u)
#define TW_PICK(a, b, s) ((s) & 8 ? (TW_BYTE((s) & 4 ? b : a, (s) & 3) >> 7) * 255u : TW_BYTE((s) & 4 ? b : a, (s) & 3))
#define tw_word_permute(a, b, s) (TW_PICK(a, b, s) | TW_PICK(a, b, (s) >> 4) << 8 | \
                                  TW_PICK(a, b, (s) >> 8) << 16 | TW_PICK(a, b, (s) >> 12) << 24)
#define TW_TERM(x, i, type, w, shift) TW_BYTE(x, i) * (uint)(type)((uint)(w) >> (shift))
#define TW_DOT4(x, w, sum, type) as_int((uint)(sum) + TW_TERM(x, 0, type, w, 0) + TW_TERM(x, 1, type, w, 8) + \
                                        TW_TERM(x, 2, type, w, 16) + TW_TERM(x, 3, type, w, 24))
#define TW_DOT2(w, x, i, sum, type) as_int((uint)(sum) + TW_TERM(x, i, type, w, 0) + TW_TERM(x, i + 1, type, w, 16))
#define tw_word_dot4_u(x, w, sum) TW_DOT4(x, w, sum, uchar)
#define tw_word_dot4_s(x, w, sum) TW_DOT4(x, w, sum, char)
#define tw_word_dot2_u(w, x, high, sum) TW_DOT2(w, x, ((high) ? 2 : 0), sum, ushort)
#define tw_word_dot2_s(w, x, high, sum) TW_DOT2(w, x, ((high) ? 2 : 0), sum, short)
#define tw_word_root(a) ((a) * rsqrt(a))
#define tw_word_saturate(a) min(a, 1.0f)
#define tw_word_floor_onto(a, b, c) ((float)(int)((a) * (b)) + (c))
#endif
)";

constexpr std::string_view reading_ahead = R"(#if defined(__NV_CL_C_VERSION) && TW_NVIDIA_CAPABILITY >= 90
int tw_prefetch(ulong at) { asm volatile("prefetch.global.L2 [%0];" : : "l"(at)); return 0; }
#define tw_read_ahead(element) tw_prefetch((ulong)&(element))
#else
#define tw_read_ahead(element) 0
#endif
)";

constexpr std::string_view halves = R"(#if defined(__NV_CL_C_VERSION) && TW_NVIDIA_CAPABILITY >= 80
#if TW_NVIDIA_CAPABILITY >= 90
#define TW_HALVES ".u16x2 %0, %1, %2;"
#else
#define TW_HALVES ".f16x2 %0, %1, %2;"
#endif
uint tw_halves_least(uint a, uint b) { uint r; asm("min" TW_HALVES : "=r"(r) : "r"(a), "r"(b)); return r; }
uint tw_halves_greatest(uint a, uint b) { uint r; asm("max" TW_HALVES : "=r"(r) : "r"(a), "r"(b)); return r; }
#else
#define tw_halves_least(a, b) as_uint(min(as_ushort2((uint)(a)), as_ushort2((uint)(b))))
#define tw_halves_greatest(a, b) as_uint(max(as_ushort2((uint)(a)), as_ushort2((uint)(b))))
#endif
)";

// Halide names each load on the line before its use. A read_ahead gets the load itself, to take its address.
std::string with_loads_in_reads_ahead(const std::string &source) {
  const std::string call = std::string(read_ahead) + '(';
  std::string result;
  size_t done = 0;
  for (size_t at; (at = source.find(call, done)) != std::string::npos; done = source.find(')', at)) {
    const size_t name = at + call.size();
    const std::string definition = ' ' + source.substr(name, source.find(')', name) - name) + " = ";
    const size_t load = source.rfind(definition, at) + definition.size();
    result.append(source, done, name - done).append(source, load, source.find(';', load) - load);
  }
  return result.append(source, done);
}

}  // namespace

std::string with_opencl_prelude(const std::string &written) {
  std::istringstream lines(with_loads_in_reads_ahead(written));
  std::string source;
  // Indentation would be a tenth of it.
  for (std::string line; std::getline(lines >> std::ws, line);) source += line + '\n';
  const std::pair<std::string_view, std::vector<const char *>> parts[] = {
      {division, {"tw_divide(", "tw_root("}},
      {words, {"tw_word_"}},
      {halves, {"tw_halves_"}},
      {reading_ahead, {read_ahead}}};
  std::string prelude;
  for (const auto &[text, calls] : parts)
    if (std::ranges::any_of(calls, [&](const char *call) { return source.find(call) != std::string::npos; }))
      prelude += text;
  return source.insert(source.find('\n') + 1, prelude);
}

}  // namespace tilewright::lowering
