/* Loads OpenCL, lists its devices and compiles programs. */
#include "runtime/core/opencl_driver.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/driver.h"

#define MAX_DEVICES 64
#define ALL_DEVICE_TYPES UINT64_C(0xFFFFFFFF)

tw_opencl_driver tw_cl;

static void *devices[MAX_DEVICES];
static unsigned device_count;
static tw_driver_problem load_problem;

static void find_devices(void) {
  void *platforms[MAX_DEVICES];
  unsigned platform_count = 0;
  if (tw_cl.clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count) != 0) platform_count = 0;
  for (unsigned i = 0; i < platform_count && i < MAX_DEVICES && device_count < MAX_DEVICES; ++i) {
    const unsigned room = MAX_DEVICES - device_count;
    unsigned found = 0;
    if (tw_cl.clGetDeviceIDs(platforms[i], ALL_DEVICE_TYPES, room, devices + device_count, &found) == 0)
      device_count += found < room ? found : room;
  }
  snprintf(load_problem.text, sizeof load_problem.text, "%s",
           platform_count ? "no OpenCL platform has a device"
                          : "no OpenCL driver is registered in /etc/OpenCL/vendors or $OCL_ICD_VENDORS");
}

static void load_driver(void) {
#define TW_ENTRY(result, name, parameters) {#name, (void **)&tw_cl.name},
  static const tw_driver_entry entries[] = {TW_OPENCL_FUNCTIONS(TW_ENTRY){NULL, NULL}};
  if (tw_load_driver("libOpenCL.so.1", "the OpenCL loader", entries, &load_problem)) find_devices();
}

int32_t tw_opencl_count(const char **problem) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_driver);
  *problem = load_problem.text;
  return (int32_t)device_count;
}

void *tw_opencl_device(int32_t index) {
  return devices[index];
}

uint64_t tw_opencl_number(void *device, unsigned property) {
  uint64_t value = 0; /* a narrower one fills the low bytes, as both x86-64 and Arm are little-endian */
  tw_cl.clGetDeviceInfo(device, property, sizeof value, &value, NULL);
  return value;
}

void tw_opencl_describe_device(void *device, tw_device_info *info) {
  void *platform = NULL;
  char platform_name[128] = "", version[96] = "";
  tw_cl.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof info->name, info->name, NULL);
  tw_cl.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL);
  tw_cl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL);
  tw_cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
  snprintf(info->driver, sizeof info->driver, "%s %s", platform_name, version);
  info->memory_bytes = (int64_t)tw_opencl_number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->compute_units = (int32_t)tw_opencl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info->max_group_size = (int32_t)tw_opencl_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  info->has_doubles = tw_opencl_number(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  info->has_subnormals = tw_opencl_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
  info->is_gpu = tw_opencl_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
}

void tw_opencl_describe(int32_t index, tw_device_info *info) {
  tw_opencl_describe_device(devices[index], info);
}

tw_status tw_opencl_check(tw_context *context, int result, const char *action) {
  if (result == 0) return TW_OK;
  const bool exhausted = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
                         result == CL_INVALID_BUFFER_SIZE;
  return tw_fail(context, exhausted ? TW_OUT_OF_MEMORY : TW_DEVICE_ERROR, "%s%s cannot %s (OpenCL error %d)",
                 exhausted ? "out of memory: " : "", context->info.name, action, result);
}

static bool is_word_character(char character) {
  return isalnum((unsigned char)character) || character == '_';
}

/* Some compilers quietly turn doubles into floats, so the source is searched for `double` and `doubleN`. */
static bool uses_doubles(const char *source) {
  for (const char *word = strstr(source, "double"); word; word = strstr(word + 1, "double")) {
    const char *end = word + strlen("double");
    end += strspn(end, "0123456789");
    if ((word == source || !is_word_character(word[-1])) && !is_word_character(*end)) return true;
  }
  return false;
}

static void remove_line(char *source, const char *line) {
  char *found = strstr(source, line);
  if (found) memset(found, ' ', strlen(line));
}

static tw_status create_program(tw_context *context, void *cl_context, const char *source, void **program) {
  const size_t bytes = strlen(source) + 1;
  char *edited = malloc(bytes);
  if (!edited) return tw_fail_host_memory(context, (int64_t)bytes);
  memcpy(edited, source, bytes);
  /* A fused multiply-add rounds once where the other targets round twice. */
  remove_line(edited, "#pragma OPENCL FP_CONTRACT ON");
  if (!context->info.has_doubles) remove_line(edited, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
  const char *parts[] = {"#pragma OPENCL FP_CONTRACT OFF\n",
                         strstr(source, "tw_f64_") ? tw_opencl_f64_source(context->info.has_doubles) : "",
                         "\n", edited};
  int result = 0;
  *program = tw_cl.clCreateProgramWithSource(cl_context, sizeof parts / sizeof *parts, parts, NULL, &result);
  free(edited);
  return tw_opencl_check(context, result, "take a program");
}

static tw_status fail_build(tw_context *context, void *device, void *program, int result) {
  size_t bytes = 0;
  tw_cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
  char *log = calloc(bytes + 1, 1);
  if (log) tw_cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
  tw_fail(context, TW_DEVICE_ERROR, "%s cannot compile a kernel (OpenCL error %d): %s", context->info.name,
          result, log ? log : "");
  free(log);
  return TW_DEVICE_ERROR;
}

tw_status tw_opencl_build(tw_context *context, void *cl_context, void *device, const char *source,
                          void **program) {
  if (!context->info.has_doubles && uses_doubles(source))
    return tw_fail(context, TW_UNAVAILABLE,
                   "this pipeline computes in f64, which %s lacks (no cl_khr_fp64); only f64 arithmetic, "
                   "roots and roundings can be done with integers there",
                   context->info.name);
  tw_status status = create_program(context, cl_context, source, program);
  if (status != TW_OK) return status;
  /* Halide's source chooses address spaces by these two macros. Some compilers print warnings, hence -w. */
  const bool exact =
      tw_opencl_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  /* 0 for a device of another maker. */
  const uint64_t capability = 10 * tw_opencl_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                              tw_opencl_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  char options[256];
  snprintf(options, sizeof options,
           "-w -D MAX_CONSTANT_BUFFER_SIZE=%" PRIu64 " -D MAX_CONSTANT_ARGS=%" PRIu64
           " -D TW_NVIDIA_CAPABILITY=%" PRIu64 "%s",
           tw_opencl_number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
           tw_opencl_number(device, CL_DEVICE_MAX_CONSTANT_ARGS), capability,
           exact ? " -cl-fp32-correctly-rounded-divide-sqrt -D TW_ROUNDS_DIVISION" : "");
  const int result = tw_cl.clBuildProgram(*program, 1, &device, options, NULL, NULL);
  if (result == 0) return TW_OK;
  status = fail_build(context, device, *program, result);
  tw_cl.clReleaseProgram(*program);
  return status;
}
