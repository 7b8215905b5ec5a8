/* A context on a CUDA device. It works in the device's primary context, as the CUDA runtime and PyTorch do,
   and leaves the calling thread's current context as it found it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/cuda_driver.h"
#include "runtime/core/native_ptx.h"

#define MAX_GRID_EXTENT 65535 /* in y and z, on every device */
#define MAX_ARGUMENTS 1024

typedef struct cuda_state {
  int device;
  void *primary, *stream;
  void *started, *stopped; /* the timer's events */
  void *scratch_free;      /* an event after the last use of scratch memory */
  void *mark;
  bool scratch_used;
} cuda_state;

static cuda_state *state_of(const tw_context *context) {
  return context->state;
}

static void enter(const tw_context *context) {
  tw_cuda.cuCtxPushCurrent(state_of(context)->primary);
}

static int leave(int result) {
  void *popped = NULL;
  tw_cuda.cuCtxPopCurrent(&popped);
  return result;
}

/* For set-up, which is no part of any graph and must not spoil a capture under way on any thread. Returns the
   thread's capture mode, for leave_setup. */
static int enter_setup(const tw_context *context) {
  int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  enter(context);
  tw_cuda.cuThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

static int leave_setup(int mode, int result) {
  tw_cuda.cuThreadExchangeStreamCaptureMode(&mode);
  return leave(result);
}

/* It leaves the stream alone, which the caller may have destroyed by now. */
static void close_device(tw_context *context) {
  cuda_state *state = state_of(context);
  const int mode = enter_setup(context);
  tw_clear_device(context);
  void *events[] = {state->started, state->stopped, state->scratch_free, state->mark};
  for (size_t i = 0; i < sizeof events / sizeof *events; ++i)
    if (events[i]) tw_cuda.cuEventDestroy(events[i]);
  leave_setup(mode, 0);
  tw_cuda.cuDevicePrimaryCtxRelease(state->device);
  free(state);
}

static tw_status open_device(tw_context *context) {
  if (tw_cuda_check_capability(context) != TW_OK) return TW_UNAVAILABLE;
  cuda_state *state = calloc(1, sizeof *state);
  if (!state) return tw_fail_host_memory(context, sizeof *state);
  int result = tw_cuda.cuDeviceGet(&state->device, context->info.index);
  if (result == 0) result = tw_cuda.cuDevicePrimaryCtxRetain(&state->primary, state->device);
  if (result != 0) {
    free(state);
    return tw_cuda_check(context, result, "be opened");
  }
  context->state = state;
  for (int i = 0; i < 3; ++i)
    context->max_group_extents[i] =
        tw_cuda_attribute(context->info.index, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i);
  enter(context);
  result = tw_cuda.cuEventCreate(&state->started, 0);
  if (result == 0) result = tw_cuda.cuEventCreate(&state->stopped, 0);
  if (result == 0) result = tw_cuda.cuEventCreate(&state->scratch_free, CU_EVENT_DISABLE_TIMING);
  if (result == 0) result = tw_cuda.cuEventCreate(&state->mark, CU_EVENT_DISABLE_TIMING);
  if (leave(result) != 0) close_device(context);
  return tw_cuda_check(context, result, "create an event");
}

static tw_status synchronize(tw_context *context) {
  enter(context);
  return tw_cuda_check(context, leave(tw_cuda.cuStreamSynchronize(state_of(context)->stream)),
                       "finish its work");
}

static tw_status start_timer(tw_context *context) {
  const cuda_state *state = state_of(context);
  enter(context);
  return tw_cuda_check(context, leave(tw_cuda.cuEventRecord(state->started, state->stream)),
                       "record an event");
}

static tw_status stop_timer(tw_context *context, double *milliseconds) {
  const cuda_state *state = state_of(context);
  float elapsed = 0;
  enter(context);
  int result = tw_cuda.cuEventRecord(state->stopped, state->stream);
  if (result == 0) result = tw_cuda.cuEventSynchronize(state->stopped);
  if (result == 0) result = tw_cuda.cuEventElapsedTime(&elapsed, state->started, state->stopped);
  *milliseconds = elapsed;
  return tw_cuda_check(context, leave(result), "finish its work");
}

static tw_status mark(tw_context *context) {
  const cuda_state *state = state_of(context);
  enter(context);
  return tw_cuda_check(context, leave(tw_cuda.cuEventRecord(state->mark, state->stream)), "record an event");
}

static tw_status wait_for_mark(tw_context *context) {
  const int mode = enter_setup(context);
  return tw_cuda_check(context, leave_setup(mode, tw_cuda.cuEventSynchronize(state_of(context)->mark)),
                       "finish its work");
}

static bool is_thread_bound(tw_context *context) {
  return (uintptr_t)state_of(context)->stream == CU_STREAM_PER_THREAD;
}

static bool stream_is_capturing(void *stream) {
  int status = 0;
  return stream && tw_cuda.cuStreamIsCapturing(stream, &status) == 0 && status != 0;
}

static bool capturing(tw_context *context) {
  enter(context);
  return leave(stream_is_capturing(state_of(context)->stream));
}

static void scratch_released(tw_context *context) {
  cuda_state *state = state_of(context);
  enter(context);
  if (!stream_is_capturing(state->stream))
    state->scratch_used |= tw_cuda.cuEventRecord(state->scratch_free, state->stream) == 0;
  leave(0);
}

tw_status tw_context_set_cuda_stream(tw_context *context, void *stream) {
  const tw_status status = tw_require_device(context, TW_CUDA, "tw_context_set_cuda_stream");
  if (status != TW_OK || stream == state_of(context)->stream) return status;
  cuda_state *state = state_of(context);
  /* Work on the new stream must not reuse scratch memory that work on the old one still needs. */
  int result = 0;
  enter(context);
  if (state->scratch_used && !stream_is_capturing(stream))
    result = tw_cuda.cuStreamWaitEvent(stream, state->scratch_free, 0);
  if (result == 0) state->stream = stream;
  return tw_cuda_check(context, leave(result), "use the stream");
}

static tw_status check_allocation(tw_context *context, int result, int64_t bytes, const char *kind) {
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return tw_cuda_check(context, result, "allocate memory");
  return tw_fail(context, TW_OUT_OF_MEMORY,
                 "out of memory: cuda:%d cannot supply %" PRId64 " bytes of %s memory", context->info.index,
                 bytes, kind);
}

static tw_status obtain_device(tw_context *context, tw_block *block) {
  const int mode = enter_setup(context);
  const int result = leave_setup(mode, tw_cuda.cuMemAlloc(&block->memory, (size_t)block->bytes));
  return check_allocation(context, result, block->bytes, "device");
}

static void discard_device(tw_context *context, tw_block *block) {
  const int mode = enter_setup(context);
  if (state_of(context)->scratch_used) tw_cuda.cuEventSynchronize(state_of(context)->scratch_free);
  leave_setup(mode, tw_cuda.cuMemFree(block->memory));
}

static tw_status obtain_pinned(tw_context *context, tw_block *block) {
  const int mode = enter_setup(context);
  const int result = leave_setup(mode, tw_cuda.cuMemHostAlloc(&block->memory, (size_t)block->bytes, 0));
  return check_allocation(context, result, block->bytes, "pinned");
}

static void discard_pinned(tw_context *context, tw_block *block) {
  const int mode = enter_setup(context);
  leave_setup(mode, tw_cuda.cuMemFreeHost(block->memory));
}

typedef struct allocation {
  unsigned type, managed; /* the type is 0 for memory that CUDA does not know */
  int device;
  uintptr_t start;
  size_t bytes;
} allocation;

static allocation find_allocation(const char *address) {
  allocation found = {0};
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&found.type, &found.managed, &found.device, &found.start, &found.bytes};
  tw_cuda.cuPointerGetAttributes(sizeof attributes / sizeof *attributes, attributes, values, address);
  return found;
}

/* A kernel that touched a wrong address would ruin the primary context for the whole process. */
static tw_status check_memory(tw_context *context, const char *name, void *memory, int64_t begin,
                              int64_t end) {
  const char *first = (char *)memory + begin, *last = (char *)memory + end - 1;
  enter(context);
  const allocation found = find_allocation(first);
  /* Mapped address ranges may be joined end to end. */
  const bool fits = (uintptr_t)last - found.start < found.bytes || find_allocation(last).type != 0;
  /* Memory that a graph allocates has no backing while the graph is being captured. */
  const bool unknowable = (found.type == 0 || !fits) && stream_is_capturing(state_of(context)->stream);
  leave(0);
  if (unknowable) return TW_OK;
  if (found.type == 0)
    return tw_fail(context, TW_INVALID_ARGUMENT, "%s is marked as on cuda, but %p is not CUDA memory", name,
                   (const void *)first);
  if (found.type == CU_MEMORYTYPE_DEVICE && !found.managed && found.device != context->info.index)
    return tw_fail(context, TW_INVALID_ARGUMENT, "%s is on cuda:%d, but the call runs on cuda:%d", name,
                   found.device, context->info.index);
  if (fits) return TW_OK;
  return tw_fail(context, TW_INVALID_ARGUMENT,
                 "%s spans %" PRId64 " bytes, past the end of its CUDA allocation", name, end - begin);
}

static cuda_copy_side to_side(tw_rows rows) {
  char *start = (char *)rows.memory + rows.offset;
  return (cuda_copy_side){.memory_type = rows.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                          .host = start,
                          .device = start,
                          .pitch = (size_t)rows.pitch};
}

static tw_status copy_rows(tw_context *context, tw_rows from, tw_rows to, int64_t width, int64_t height) {
  const cuda_copy copy = {to_side(from), to_side(to), (size_t)width, (size_t)height};
  void *stream = state_of(context)->stream;
  enter(context);
  const int result = height == 1 ? tw_cuda.cuMemcpyAsync(copy.to.device, copy.from.device, copy.width, stream)
                                 : tw_cuda.cuMemcpy2DAsync(&copy, stream);
  return tw_cuda_check(context, leave(result), "copy an array");
}

/* The copy has a stream of its own: on one that is being captured, it would happen only when the graph ran.
 */
static tw_status load_constant(tw_context *context, tw_cached *constant, int64_t bytes) {
  void *stream = NULL;
  const int mode = enter_setup(context);
  int result = tw_cuda.cuMemAlloc(&constant->handle, (size_t)bytes + TW_SCRATCH_ALIGNMENT);
  if (result == 0) result = tw_cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  if (result == 0) result = tw_cuda.cuMemcpyAsync(constant->handle, constant->data, (size_t)bytes, stream);
  if (result == 0) result = tw_cuda.cuStreamSynchronize(stream);
  if (stream) tw_cuda.cuStreamDestroy(stream);
  if (result != 0 && constant->handle) tw_cuda.cuMemFree(constant->handle);
  return tw_cuda_check(context, leave_setup(mode, result), "store a table");
}

static tw_status load_program(tw_context *context, const char *source, tw_cached *program) {
  char log[TW_MESSAGE_SIZE / 2] = "";
  int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)sizeof log}; /* NOLINT(performance-no-int-to-ptr): the driver's convention */
  int driver_version = 0;
  tw_cuda.cuDriverGetVersion(&driver_version);
  const tw_native_ptx native =
      tw_make_native_ptx(source, tw_cuda_capability(context->info.index), driver_version);
  const int mode = enter_setup(context);
  const int result = leave_setup(
      mode,
      tw_cuda.cuModuleLoadDataEx(&program->handle, native.text ? native.text : source, 2, options, values));
  free(native.text);
  program->starts_early = native.starts_early && tw_cuda.cuLaunchKernelEx;
  if (result == 0 || result == CUDA_ERROR_OUT_OF_MEMORY)
    return tw_cuda_check(context, result, "load a kernel");
  const bool unsupported = result == CUDA_ERROR_NO_BINARY_FOR_GPU ||
                           result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
                           result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  return tw_fail(context, unsupported ? TW_UNAVAILABLE : TW_DEVICE_ERROR,
                 "%s (%s) cannot load a kernel: %s. %s", context->info.name, context->info.driver,
                 tw_cuda_error_text(result), log);
}

static tw_status load_kernel(tw_context *context, const tw_cached *program, tw_cached *kernel) {
  int threads = 0, fixed_shared = 0;
  const int mode = enter_setup(context);
  int result = tw_cuda.cuModuleGetFunction(&kernel->handle, program->handle, kernel->name);
  if (result == 0)
    result = tw_cuda.cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->handle);
  if (result == 0)
    result = tw_cuda.cuFuncGetAttribute(&fixed_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->handle);
  const int usual = tw_cuda_attribute(context->info.index, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  const int most =
      tw_cuda_attribute(context->info.index, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  kernel->starts_early = program->starts_early && strstr(kernel->name, TW_EARLY_KERNEL);
  kernel->max_group_size = threads;
  kernel->allowed_shared_bytes = usual - fixed_shared;
  kernel->max_shared_bytes = (most > usual ? most : usual) - fixed_shared;
  return tw_cuda_check(context, leave_setup(mode, result), "load a kernel");
}

static void unload(tw_context *context, const tw_cached *cached) {
  enter(context);
  if (cached->kind == TW_CACHED_PROGRAM) tw_cuda.cuModuleUnload(cached->handle);
  if (cached->kind == TW_CACHED_CONSTANT) tw_cuda.cuMemFree(cached->handle);
  leave(0);
}

static int launch_early(void *kernel, const tw_launch *request, void *stream, const void **arguments) {
  const int32_t *groups = request->groups, *size = request->group_size;
  const cuda_launch_attribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                       .value = {1}};
  const cuda_launch config = {{groups[0], groups[1], groups[2]},
                              {size[0], size[1], size[2]},
                              request->shared_bytes,
                              stream,
                              &early,
                              1};
  return tw_cuda.cuLaunchKernelEx(&config, kernel, arguments, NULL);
}

static tw_status launch(tw_context *context, tw_cached *kernel, tw_launch *request) {
  const int32_t *groups = request->groups, *size = request->group_size;
  if (groups[1] > MAX_GRID_EXTENT || groups[2] > MAX_GRID_EXTENT)
    return tw_fail(
        context, TW_INVALID_ARGUMENT,
        "the array is too tall for this schedule: it needs %dx%dx%d blocks, and CUDA allows %d in y and z",
        groups[0], groups[1], groups[2], MAX_GRID_EXTENT);
  if (request->argument_count > MAX_ARGUMENTS)
    return tw_fail(context, TW_UNAVAILABLE, "%s has more than %d arguments", kernel->name, MAX_ARGUMENTS);
  const void *arguments[MAX_ARGUMENTS];
  for (int i = 0; i < request->argument_count; ++i) arguments[i] = request->arguments[i].value;

  int result = 0;
  enter(context);
  if (request->shared_bytes > kernel->allowed_shared_bytes) {
    result = tw_cuda.cuFuncSetAttribute(kernel->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        (int)kernel->max_shared_bytes);
    if (result == 0) kernel->allowed_shared_bytes = kernel->max_shared_bytes;
  }
  if (result == 0 && kernel->starts_early)
    result = launch_early(kernel->handle, request, state_of(context)->stream, arguments);
  else if (result == 0)
    result =
        tw_cuda.cuLaunchKernel(kernel->handle, groups[0], groups[1], groups[2], size[0], size[1], size[2],
                               request->shared_bytes, state_of(context)->stream, arguments, NULL);
  request->too_large = result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  return tw_cuda_check(context, leave(result), "launch a kernel");
}

static const tw_allocator device_memory = {obtain_device, discard_device};
static const tw_allocator pinned_memory = {obtain_pinned, discard_pinned};

const tw_backend tw_cuda_backend = {
    .count = tw_cuda_count,
    .describe = tw_cuda_describe,
    .open = open_device,
    .close = close_device,
    .synchronize = synchronize,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .device_memory = &device_memory,
    .pinned_memory = &pinned_memory,
    .capturing = capturing,
    .is_thread_bound = is_thread_bound,
    .scratch_released = scratch_released,
    .check_memory = check_memory,
    .copy_rows = copy_rows,
    .load_constant = load_constant,
    .load_program = load_program,
    .load_kernel = load_kernel,
    .unload = unload,
    .launch = launch,
    .mark = mark,
    .wait_for_mark = wait_for_mark,
    .dialect = &tw_ptx,
};
