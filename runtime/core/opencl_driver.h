/* The part of OpenCL 1.2 that the core uses, as declared in Khronos's cl.h. The loader is opened on first
 * use. */
#ifndef TILEWRIGHT_CORE_OPENCL_DRIVER_H
#define TILEWRIGHT_CORE_OPENCL_DRIVER_H

#include "runtime/core/context.h"

#pragma GCC visibility push(hidden)

enum {
  CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  CL_OUT_OF_RESOURCES = -5,
  CL_OUT_OF_HOST_MEMORY = -6,
  CL_INVALID_WORK_GROUP_SIZE = -54,
  CL_INVALID_WORK_ITEM_SIZE = -55,
  CL_INVALID_BUFFER_SIZE = -61,
  CL_PLATFORM_NAME = 0x0902,
  CL_DEVICE_TYPE = 0x1000,
  CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
  CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
  CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
  CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
  CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
  CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
  CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
  CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE = 0x1020,
  CL_DEVICE_MAX_CONSTANT_ARGS = 0x1021,
  CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
  CL_DEVICE_NAME = 0x102B,
  CL_DRIVER_VERSION = 0x102D,
  CL_DEVICE_PLATFORM = 0x1031,
  CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
  CL_CONTEXT_PLATFORM = 0x1084,
  CL_QUEUE_CONTEXT = 0x1090,
  CL_QUEUE_DEVICE = 0x1091,
  CL_QUEUE_PROPERTIES = 0x1093,
  CL_MEM_OBJECT_BUFFER = 0x10F0,
  CL_MEM_TYPE = 0x1100,
  CL_MEM_FLAGS = 0x1101,
  CL_MEM_SIZE = 0x1102,
  CL_MEM_HOST_PTR = 0x1103,
  CL_MEM_CONTEXT = 0x1106,
  CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107,
  CL_MEM_OFFSET = 0x1108,
  CL_PROGRAM_BUILD_LOG = 0x1183,
  CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
  CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2,
  CL_PROFILING_COMMAND_END = 0x1283,
  /* Flags */
  CL_DEVICE_TYPE_GPU = 1 << 2,
  CL_FP_DENORM = 1 << 0,
  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
  CL_QUEUE_PROFILING_ENABLE = 1 << 1,
  CL_MEM_READ_WRITE = 1 << 0,
  CL_MEM_READ_ONLY = 1 << 2,
  CL_MEM_USE_HOST_PTR = 1 << 3,
  CL_MEM_ALLOC_HOST_PTR = 1 << 4,
  CL_MEM_COPY_HOST_PTR = 1 << 5,
  CL_MAP_READ = 1 << 0,
  CL_MAP_WRITE = 1 << 1
};

/* Result, name, parameters. Handles are all `void *` here. */
/* clang-format off */
#define TW_CL_QUERY unsigned, size_t, void *, size_t *
#define TW_CL_EVENTS unsigned, void *const *, void **
#define TW_CL_RECTANGLE const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t
#define TW_OPENCL_FUNCTIONS(X) \
  X(int, clGetPlatformIDs, (unsigned, void **, unsigned *)) \
  X(int, clGetPlatformInfo, (void *, TW_CL_QUERY)) \
  X(int, clGetDeviceIDs, (void *, uint64_t, unsigned, void **, unsigned *)) \
  X(int, clGetDeviceInfo, (void *, TW_CL_QUERY)) \
  X(void *, clCreateContext, (const intptr_t *, unsigned, void *const *, void *, void *, int *)) \
  X(int, clRetainContext, (void *)) \
  X(int, clReleaseContext, (void *)) \
  X(void *, clCreateCommandQueue, (void *, void *, uint64_t, int *)) \
  X(int, clGetCommandQueueInfo, (void *, TW_CL_QUERY)) \
  X(int, clRetainCommandQueue, (void *)) \
  X(int, clReleaseCommandQueue, (void *)) \
  X(int, clFlush, (void *)) \
  X(int, clFinish, (void *)) \
  X(void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *)) \
  X(int, clGetMemObjectInfo, (void *, TW_CL_QUERY)) \
  X(int, clReleaseMemObject, (void *)) \
  X(void *, clEnqueueMapBuffer, (void *, void *, unsigned, uint64_t, size_t, size_t, TW_CL_EVENTS, int *)) \
  X(int, clEnqueueUnmapMemObject, (void *, void *, void *, TW_CL_EVENTS)) \
  X(int, clEnqueueReadBuffer, (void *, void *, unsigned, size_t, size_t, void *, TW_CL_EVENTS)) \
  X(int, clEnqueueWriteBuffer, (void *, void *, unsigned, size_t, size_t, const void *, TW_CL_EVENTS)) \
  X(int, clEnqueueCopyBuffer, (void *, void *, void *, size_t, size_t, size_t, TW_CL_EVENTS)) \
  X(int, clEnqueueReadBufferRect, (void *, void *, unsigned, TW_CL_RECTANGLE, void *, TW_CL_EVENTS)) \
  X(int, clEnqueueWriteBufferRect, (void *, void *, unsigned, TW_CL_RECTANGLE, const void *, TW_CL_EVENTS)) \
  X(int, clEnqueueCopyBufferRect, (void *, void *, void *, TW_CL_RECTANGLE, TW_CL_EVENTS)) \
  X(void *, clCreateProgramWithSource, (void *, unsigned, const char **, const size_t *, int *)) \
  X(int, clBuildProgram, (void *, unsigned, void *const *, const char *, void *, void *)) \
  X(int, clGetProgramBuildInfo, (void *, void *, TW_CL_QUERY)) \
  X(int, clReleaseProgram, (void *)) \
  X(void *, clCreateKernel, (void *, const char *, int *)) \
  X(int, clGetKernelWorkGroupInfo, (void *, void *, TW_CL_QUERY)) \
  X(int, clSetKernelArg, (void *, unsigned, size_t, const void *)) \
  X(int, clReleaseKernel, (void *)) \
  X(int, clEnqueueNDRangeKernel, (void *, void *, unsigned, const size_t *, const size_t *, const size_t *, \
                                  TW_CL_EVENTS)) \
  X(int, clEnqueueMarkerWithWaitList, (void *, TW_CL_EVENTS)) \
  X(int, clGetEventProfilingInfo, (void *, TW_CL_QUERY)) \
  X(int, clWaitForEvents, (unsigned, void *const *)) \
  X(int, clReleaseEvent, (void *))
/* clang-format on */

/* Valid once tw_opencl_count has found a device. */
typedef struct tw_opencl_driver {
#define TW_DECLARE(result, name, parameters) \
  result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
  TW_OPENCL_FUNCTIONS(TW_DECLARE)
#undef TW_DECLARE
} tw_opencl_driver;
extern tw_opencl_driver tw_cl;

/* Devices are numbered across all platforms. */
int32_t tw_opencl_count(const char **problem);
void *tw_opencl_device(int32_t index);
void tw_opencl_describe(int32_t index, tw_device_info *info);
/* Sets all but the index. */
void tw_opencl_describe_device(void *device, tw_device_info *info);
/* A property of a device that is a number of up to 64 bits. */
uint64_t tw_opencl_number(void *device, unsigned property);

/* OpenCL C that defines the functions `tw_f64_*`, on a device's doubles or else on integers. */
const char *tw_opencl_f64_source(bool has_doubles);
/* Compiles Halide's OpenCL C with exact arithmetic. */
tw_status tw_opencl_build(tw_context *context, void *cl_context, void *device, const char *source,
                          void **program);
/* Turns an OpenCL result into a status and a message. */
tw_status tw_opencl_check(tw_context *context, int result, const char *action);

#pragma GCC visibility pop

#endif /* TILEWRIGHT_CORE_OPENCL_DRIVER_H */
