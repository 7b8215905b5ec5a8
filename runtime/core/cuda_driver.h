/* The part of CUDA's driver API that the core uses, as declared in the toolkit's cuda.h. The driver is loaded
   on first use, so a program needs neither the toolkit to build nor the driver to start. */
#ifndef TILEWRIGHT_CORE_CUDA_DRIVER_H
#define TILEWRIGHT_CORE_CUDA_DRIVER_H

#include "runtime/core/context.h"

#pragma GCC visibility push(hidden)

enum {
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
  CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
  CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700,
  CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
  CUDA_ERROR_LAUNCH_TIMEOUT = 702,
  CUDA_ERROR_ASSERT = 710,
  CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
  CUDA_ERROR_LAUNCH_FAILED = 719,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
  CU_JIT_ERROR_LOG_BUFFER = 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
  CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
  CU_MEMORYTYPE_HOST = 1,
  CU_MEMORYTYPE_DEVICE = 2,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_PER_THREAD = 2,
  CU_STREAM_CAPTURE_MODE_RELAXED = 2
};

typedef struct cuda_copy_side {
  size_t x, y;
  int memory_type;
  void *host, *device, *array;
  size_t pitch;
} cuda_copy_side;

typedef struct cuda_copy { /* CUDA_MEMCPY2D */
  cuda_copy_side from, to;
  size_t width, height;
} cuda_copy;

typedef struct cuda_launch_attribute { /* CUlaunchAttribute */
  int id;
  int64_t value[8];
} cuda_launch_attribute;

typedef struct cuda_launch { /* CUlaunchConfig */
  int32_t groups[3], group_size[3];
  unsigned shared_bytes;
  void *stream;
  const cuda_launch_attribute *attributes;
  unsigned attribute_count;
} cuda_launch;

/* Name, suffix of the symbol, parameters. Handles and device pointers are all `void *` here. */
/* clang-format off */
#define TW_CUDA_FUNCTIONS(X) \
  X(cuInit, "", (unsigned)) \
  X(cuDriverGetVersion, "", (int *)) \
  X(cuGetErrorString, "", (int, const char **)) \
  X(cuDeviceGetCount, "", (int *)) \
  X(cuDeviceGet, "", (int *, int)) \
  X(cuDeviceGetName, "", (char *, int, int)) \
  X(cuDeviceGetAttribute, "", (int *, int, int)) \
  X(cuDeviceTotalMem, "_v2", (size_t *, int)) \
  X(cuDevicePrimaryCtxRetain, "", (void **, int)) \
  X(cuDevicePrimaryCtxRelease, "_v2", (int)) \
  X(cuCtxPushCurrent, "_v2", (void *)) \
  X(cuCtxPopCurrent, "_v2", (void **)) \
  X(cuModuleLoadDataEx, "", (void **, const void *, unsigned, int *, void **)) \
  X(cuModuleUnload, "", (void *)) \
  X(cuModuleGetFunction, "", (void **, void *, const char *)) \
  X(cuFuncGetAttribute, "", (int *, int, void *)) \
  X(cuFuncSetAttribute, "", (void *, int, int)) \
  X(cuLaunchKernel, "", (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
                         const void **, void **)) \
  X(cuMemAlloc, "_v2", (void **, size_t)) \
  X(cuMemFree, "_v2", (void *)) \
  X(cuMemHostAlloc, "", (void **, size_t, unsigned)) \
  X(cuMemFreeHost, "", (void *)) \
  X(cuMemcpyAsync, "", (void *, const void *, size_t, void *)) \
  X(cuMemcpy2DAsync, "_v2", (const cuda_copy *, void *)) \
  X(cuPointerGetAttributes, "", (unsigned, int *, void **, const void *)) \
  X(cuStreamCreate, "", (void **, unsigned)) \
  X(cuStreamDestroy, "_v2", (void *)) \
  X(cuStreamSynchronize, "", (void *)) \
  X(cuStreamIsCapturing, "", (void *, int *)) \
  X(cuStreamWaitEvent, "", (void *, void *, unsigned)) \
  X(cuThreadExchangeStreamCaptureMode, "", (int *)) \
  X(cuEventCreate, "", (void **, unsigned)) \
  X(cuEventDestroy, "_v2", (void *)) \
  X(cuEventRecord, "", (void *, void *)) \
  X(cuEventSynchronize, "", (void *)) \
  X(cuEventElapsedTime, "", (float *, void *, void *))
/* clang-format on */

/* Valid once tw_cuda_count has found a device. */
typedef struct tw_cuda_driver {
#define TW_DECLARE(name, suffix, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
  TW_CUDA_FUNCTIONS(TW_DECLARE)
#undef TW_DECLARE
  int (*cuLaunchKernelEx)(const cuda_launch *, void *, const void **, void **); /* null before CUDA 11.8 */
} tw_cuda_driver;
extern tw_cuda_driver tw_cuda;

int32_t tw_cuda_count(const char **problem);
void tw_cuda_describe(int32_t index, tw_device_info *info);
int tw_cuda_attribute(int32_t index, int attribute);
/* Such as 86 for 8.6. */
int tw_cuda_capability(int32_t index);
/* Fails unless the context's device can run the kernels. */
tw_status tw_cuda_check_capability(tw_context *context);
const char *tw_cuda_error_text(int result);
/* Turns a result of the driver into a status and a message. */
tw_status tw_cuda_check(tw_context *context, int result, const char *action);

#pragma GCC visibility pop

#endif /* TILEWRIGHT_CORE_CUDA_DRIVER_H */
