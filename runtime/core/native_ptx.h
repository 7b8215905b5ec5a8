/* Kernels carry PTX that any GPU runs. As they are loaded, a newer GPU gets its own instructions. */
#ifndef TILEWRIGHT_CORE_NATIVE_PTX_H
#define TILEWRIGHT_CORE_NATIVE_PTX_H

#include <stdbool.h>

/* The lesser or greater of each half of %tw_a and %tw_b, into %tw_a. Every half is below 0x7c00. A half of
   %tw_c becomes all ones where a's is at least b's. */
#define TW_PTX_COMPARE_HALVES \
  "add.u32 %tw_c, %tw_a, 0x80008000; sub.u32 %tw_c, %tw_c, %tw_b; prmt.b32 %tw_c, %tw_c, 0, 0xbb99; "
#define TW_PTX_LEAST_HALVES TW_PTX_COMPARE_HALVES "lop3.b32 %tw_a, %tw_a, %tw_b, %tw_c, 0xd8;"
#define TW_PTX_GREATEST_HALVES TW_PTX_COMPARE_HALVES "lop3.b32 %tw_a, %tw_a, %tw_b, %tw_c, 0xe4;"

/* Starts a comment that holds an address to prefetch. A smaller L2 cache than those of capability 9.0 and
   later might drop the data before it is read. */
#define TW_PTX_READ_AHEAD "// tw_read_ahead "

/* In the name of a kernel that loses nothing if its loads of constant memory become ordinary ones. */
#define TW_EARLY_KERNEL "tw_early_"

typedef struct tw_native_ptx {
  char *text; /* which the caller frees; null if the source is to be loaded as it is */
  /* Each TW_EARLY_KERNEL first waits for the one before it to end, so it may be launched while that still
   * runs. */
  bool starts_early;
} tw_native_ptx;

/* `source` for a compute capability, such as 86, under a driver's version of CUDA, such as 12040. */
__attribute__((visibility("hidden"))) tw_native_ptx tw_make_native_ptx(const char *source, int capability,
                                                                       int driver_version);

#endif /* TILEWRIGHT_CORE_NATIVE_PTX_H */
