/* The part of Halide's runtime interface that generated code sees, as laid out in HalideRuntime.h of
   Halide 21. The kernel builder renames each reference to `halide_X` as `tw_hal_X`, so a program may link
   Halide's own runtime as well. Wherever Halide passes a user context, these functions get the tw_call. */
#ifndef TILEWRIGHT_BRIDGE_HAL_H
#define TILEWRIGHT_BRIDGE_HAL_H

#include "runtime/bridge/call.h"

#pragma GCC visibility push(hidden)

enum { HAL_INT, HAL_UINT, HAL_FLOAT };
enum { HAL_HOST_DIRTY = 1, HAL_DEVICE_DIRTY = 2 };

typedef struct hal_type {
  uint8_t code, bits;
  uint16_t lanes;
} hal_type;

typedef struct hal_dimension {
  int32_t min, extent, stride;
  uint32_t flags;
} hal_dimension;

typedef struct hal_interface hal_interface;

typedef struct hal_buffer {
  void *device; /* a CUDA pointer or a cl_mem */
  const hal_interface *interface;
  uint8_t *host;
  uint64_t flags;
  hal_type type;
  int32_t dimensions;
  hal_dimension *dim;
  int64_t device_offset; /* bytes from `device` to the first element; padding, to Halide */
} hal_buffer;

const hal_interface *tw_hal_cuda_device_interface(void);
const hal_interface *tw_hal_opencl_device_interface(void);
int tw_hal_copy_to_device(tw_call *call, hal_buffer *buffer, const hal_interface *interface);
/* Ends the kernel, which has a CPU stage that touches an array on a GPU, so that it is run again with host
   memory beside each array. */
int tw_hal_error_host_is_null(tw_call *call, const char *name);

#pragma GCC visibility pop

#endif /* TILEWRIGHT_BRIDGE_HAL_H */
