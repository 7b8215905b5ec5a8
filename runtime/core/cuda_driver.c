/* Loads the CUDA driver and lists its devices. */
#include "runtime/core/cuda_driver.h"

#include <stdio.h>

#include "runtime/core/driver.h"

tw_cuda_driver tw_cuda;

static int device_count;
static tw_driver_problem load_problem;

const char *tw_cuda_error_text(int result) {
  const char *text = NULL;
  return tw_cuda.cuGetErrorString(result, &text) == 0 && text ? text : "unknown error";
}

/* A kernel's fault, ours or another's: every later call in the process returns the same result. */
static bool is_sticky(int result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

tw_status tw_cuda_check(tw_context *context, int result, const char *action) {
  if (result == 0) return TW_OK;
  return tw_fail(context, result == CUDA_ERROR_OUT_OF_MEMORY ? TW_OUT_OF_MEMORY : TW_DEVICE_ERROR,
                 "cuda:%d cannot %s: %s%s", context->info.index, action, tw_cuda_error_text(result),
                 is_sticky(result) ? "; CUDA will refuse all work until this process is started again" : "");
}

static void load_driver(void) {
#define TW_ENTRY(name, suffix, parameters) {#name suffix, (void **)&tw_cuda.name},
  static const tw_driver_entry entries[] = {
      TW_CUDA_FUNCTIONS(TW_ENTRY){"cuLaunchKernelEx", (void **)&tw_cuda.cuLaunchKernelEx, true},
      {NULL, NULL}};
  /* The name without a version comes only with development packages. */
  if (!tw_load_driver("libcuda.so.1", "the NVIDIA driver", entries, &load_problem)) return;
  int result = tw_cuda.cuInit(0);
  if (result == 0) result = tw_cuda.cuDeviceGetCount(&device_count);
  snprintf(load_problem.text, sizeof load_problem.text, "the NVIDIA driver reports: %s",
           result == 0 ? "no device" : tw_cuda_error_text(result));
}

int32_t tw_cuda_count(const char **problem) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_driver);
  *problem = load_problem.text;
  return device_count;
}

int tw_cuda_attribute(int32_t index, int attribute) {
  int device = 0, value = 0;
  tw_cuda.cuDeviceGet(&device, index);
  tw_cuda.cuDeviceGetAttribute(&value, attribute, device);
  return value;
}

int tw_cuda_capability(int32_t index) {
  return 10 * tw_cuda_attribute(index, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         tw_cuda_attribute(index, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

tw_status tw_cuda_check_capability(tw_context *context) {
  const int32_t index = context->info.index;
  const int capability = tw_cuda_capability(index);
  if (capability >= 61) return TW_OK;
  return tw_fail(
      context, TW_UNAVAILABLE,
      "cuda:%d is not available: %s has compute capability %d.%d, and the kernels need 6.1 or later", index,
      context->info.name, capability / 10, capability % 10);
}

void tw_cuda_describe(int32_t index, tw_device_info *info) {
  int device = 0, version = 0;
  size_t memory = 0;
  tw_cuda.cuDeviceGet(&device, index);
  tw_cuda.cuDeviceGetName(info->name, sizeof info->name, device);
  tw_cuda.cuDeviceTotalMem(&memory, device);
  tw_cuda.cuDriverGetVersion(&version);
  snprintf(info->driver, sizeof info->driver, "CUDA %d.%d, sm_%d", version / 1000, version % 1000 / 10,
           tw_cuda_capability(index));
  info->memory_bytes = (int64_t)memory;
  info->compute_units = tw_cuda_attribute(index, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info->max_group_size = tw_cuda_attribute(index, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  info->has_doubles = info->has_subnormals = true;
  info->is_gpu = true;
}
