/* A context on an OpenCL device: with a cl_context and queue of its own, or with the caller's. */
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/core/opencl_driver.h"

typedef struct opencl_state {
  void *device, *context, *queue;
  void *timer_start; /* an event, while the timer runs */
  void *mark;        /* an event, until it has been waited for */
} opencl_state;

static opencl_state *state_of(const tw_context *context) {
  return context->state;
}

static void release_event(void **event) {
  if (*event) tw_cl.clReleaseEvent(*event);
  *event = NULL;
}

static void read_group_extents(tw_context *context) {
  size_t extents[16] = {0};
  tw_cl.clGetDeviceInfo(state_of(context)->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents,
                        NULL);
  for (int i = 0; i < 3; ++i) context->max_group_extents[i] = (int32_t)extents[i];
}

static tw_status open_device(tw_context *context) {
  opencl_state *state = calloc(1, sizeof *state);
  if (!state) return tw_fail_host_memory(context, sizeof *state);
  state->device = tw_opencl_device(context->info.index);
  const intptr_t properties[] = {CL_CONTEXT_PLATFORM,
                                 (intptr_t)tw_opencl_number(state->device, CL_DEVICE_PLATFORM), 0};
  int result = 0;
  state->context = tw_cl.clCreateContext(properties, 1, &state->device, NULL, NULL, &result);
  if (result == 0)
    state->queue =
        tw_cl.clCreateCommandQueue(state->context, state->device, CL_QUEUE_PROFILING_ENABLE, &result);
  if (result != 0) {
    if (state->context) tw_cl.clReleaseContext(state->context);
    free(state);
    return tw_opencl_check(context, result, "be opened");
  }
  context->state = state;
  read_group_extents(context);
  return TW_OK;
}

static void release_queue(opencl_state *state) {
  release_event(&state->timer_start);
  release_event(&state->mark);
  tw_cl.clFinish(state->queue);
  tw_cl.clReleaseCommandQueue(state->queue);
  tw_cl.clReleaseContext(state->context);
}

static void close_device(tw_context *context) {
  opencl_state *state = state_of(context);
  tw_cl.clFinish(state->queue);
  tw_clear_device(context);
  release_queue(state);
  free(state);
}

tw_status tw_context_set_opencl_queue(tw_context *context, void *queue) {
  const tw_status status = tw_require_device(context, TW_OPENCL, "tw_context_set_opencl_queue");
  if (status != TW_OK || queue == state_of(context)->queue) return status;
  opencl_state next = {.queue = queue}, *state = state_of(context);
  uint64_t properties = 0;
  if (!queue ||
      tw_cl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), (void *)&next.context, NULL) ||
      tw_cl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void *), (void *)&next.device, NULL) ||
      tw_cl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL))
    return tw_fail(context, TW_INVALID_ARGUMENT, "tw_context_set_opencl_queue: expected a cl_command_queue");
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return tw_fail(context, TW_INVALID_ARGUMENT,
                   "tw_context_set_opencl_queue: the queue is out of order, expected an in-order one");
  tw_cl.clRetainCommandQueue(queue);
  tw_cl.clRetainContext(next.context);
  tw_cl.clFinish(state->queue);
  if (next.context != state->context || next.device != state->device) tw_clear_device(context);
  release_queue(state);
  *state = next;
  tw_opencl_describe_device(state->device, &context->info);
  context->head.has_doubles = context->info.has_doubles;
  read_group_extents(context);
  return TW_OK;
}

static tw_status synchronize(tw_context *context) {
  return tw_opencl_check(context, tw_cl.clFinish(state_of(context)->queue), "finish its work");
}

/* Unless it is flushed, the device may not start before the host waits. */
static tw_status mark(tw_context *context) {
  opencl_state *state = state_of(context);
  release_event(&state->mark);
  const int result = tw_cl.clEnqueueMarkerWithWaitList(state->queue, 0, NULL, &state->mark);
  return tw_opencl_check(context, result == 0 ? tw_cl.clFlush(state->queue) : result, "queue its work");
}

static tw_status wait_for_mark(tw_context *context) {
  opencl_state *state = state_of(context);
  const int result = state->mark ? tw_cl.clWaitForEvents(1, &state->mark) : 0;
  release_event(&state->mark);
  return tw_opencl_check(context, result, "finish its work");
}

/* The timer runs between two markers. An event for each command would make NVIDIA's kernels slower. */
static tw_status start_timer(tw_context *context) {
  opencl_state *state = state_of(context);
  release_event(&state->timer_start);
  return tw_opencl_check(context,
                         tw_cl.clEnqueueMarkerWithWaitList(state->queue, 0, NULL, &state->timer_start),
                         "time its work");
}

static int read_end_time(void *event, uint64_t *nanoseconds) {
  return tw_cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *nanoseconds, nanoseconds,
                                       NULL);
}

static tw_status stop_timer(tw_context *context, double *milliseconds) {
  opencl_state *state = state_of(context);
  uint64_t start = 0, end = 0;
  void *stop = NULL;
  int result = tw_cl.clEnqueueMarkerWithWaitList(state->queue, 0, NULL, &stop);
  if (result == 0) result = tw_cl.clFinish(state->queue);
  if (result == 0) result = read_end_time(state->timer_start, &start);
  if (result == 0) result = read_end_time(stop, &end);
  if (stop) tw_cl.clReleaseEvent(stop);
  release_event(&state->timer_start);
  *milliseconds = (double)(end - start) / 1e6;
  return tw_opencl_check(context, result, "time its work");
}

static tw_status obtain_device(tw_context *context, tw_block *block) {
  /* NVIDIA's driver accepts any size here, and fails when the buffer is first used. */
  int result = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (block->bytes <= context->info.memory_bytes)
    block->memory = tw_cl.clCreateBuffer(state_of(context)->context, CL_MEM_READ_WRITE, (size_t)block->bytes,
                                         NULL, &result);
  if (result == 0) return TW_OK;
  return tw_fail(context, TW_OUT_OF_MEMORY,
                 "out of memory: %s cannot supply %" PRId64 " bytes (OpenCL error %d)", context->info.name,
                 block->bytes, result);
}

static void discard_device(tw_context *context, tw_block *block) {
  (void)context;
  tw_cl.clReleaseMemObject(block->memory);
}

/* Drivers pin the memory behind a mapped host buffer. Such a buffer has a device's size limit, past which
   ordinary memory serves. */
static tw_status obtain_pinned(tw_context *context, tw_block *block) {
  const opencl_state *state = state_of(context);
  const size_t bytes = (size_t)block->bytes;
  int result = 0;
  block->handle =
      tw_cl.clCreateBuffer(state->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
  if (result == 0)
    block->memory = tw_cl.clEnqueueMapBuffer(state->queue, block->handle, 1, CL_MAP_READ | CL_MAP_WRITE, 0,
                                             bytes, 0, NULL, NULL, &result);
  if (result == 0) return TW_OK;
  if (block->handle) tw_cl.clReleaseMemObject(block->handle);
  block->handle = NULL;
  return tw_host_allocator.obtain(context, block);
}

static void discard_pinned(tw_context *context, tw_block *block) {
  if (!block->handle) {
    tw_host_allocator.discard(context, block);
    return;
  }
  tw_cl.clEnqueueUnmapMemObject(state_of(context)->queue, block->handle, block->memory, 0, NULL, NULL);
  tw_cl.clReleaseMemObject(block->handle);
}

/* A property of up to 64 bits, or 0. */
static uint64_t property_of(void *memory, unsigned property) {
  uint64_t value = 0;
  tw_cl.clGetMemObjectInfo(memory, property, sizeof value, &value, NULL);
  return value;
}

static tw_status check_memory(tw_context *context, const char *name, void *memory, int64_t begin,
                              int64_t end) {
  if (property_of(memory, CL_MEM_CONTEXT) != (uintptr_t)state_of(context)->context)
    return tw_fail(context, TW_INVALID_ARGUMENT,
                   "%s is not a cl_mem of this context's cl_context; pass a queue of its own to "
                   "tw_context_set_opencl_queue",
                   name);
  if (property_of(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    return tw_fail(context, TW_INVALID_ARGUMENT, "%s is an OpenCL image or pipe, expected a buffer", name);
  const uint64_t bytes = property_of(memory, CL_MEM_SIZE);
  if (begin >= 0 && (uint64_t)end <= bytes) return TW_OK;
  return tw_fail(context, TW_INVALID_ARGUMENT,
                 "%s spans bytes %" PRId64 " to %" PRId64 " of a cl_mem that has %" PRIu64, name, begin, end,
                 bytes);
}

/* Turns an offset in a sub-buffer into one in its parent. */
static void leave_sub_buffer(void **memory, int64_t *offset) {
  void *parent = (void *)(uintptr_t)property_of(*memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (!parent) return;
  *offset += (int64_t)property_of(*memory, CL_MEM_OFFSET);
  *memory = parent;
}

static tw_array locate(const tw_array *array) {
  tw_array place = *array;
  leave_sub_buffer(&place.data, &place.byte_offset);
  if (property_of(place.data, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) {
    place.data = (void *)(uintptr_t)property_of(place.data, CL_MEM_HOST_PTR);
    place.device = TW_CPU;
  }
  return place;
}

static int copy_run(opencl_state *state, tw_rows from, tw_rows to, size_t bytes) {
  const size_t source = (size_t)from.offset, destination = (size_t)to.offset;
  if (from.on_host)
    return tw_cl.clEnqueueWriteBuffer(state->queue, to.memory, 0, destination, bytes,
                                      (char *)from.memory + from.offset, 0, NULL, NULL);
  if (to.on_host)
    return tw_cl.clEnqueueReadBuffer(state->queue, from.memory, 0, source, bytes,
                                     (char *)to.memory + to.offset, 0, NULL, NULL);
  return tw_cl.clEnqueueCopyBuffer(state->queue, from.memory, to.memory, source, destination, bytes, 0, NULL,
                                   NULL);
}

static int copy_rectangle(opencl_state *state, tw_rows from, tw_rows to, const size_t region[3]) {
  const size_t from_pitch = (size_t)from.pitch, to_pitch = (size_t)to.pitch, corner[3] = {0, 0, 0};
  const size_t source[3] = {(size_t)from.offset % from_pitch, (size_t)from.offset / from_pitch, 0};
  const size_t destination[3] = {(size_t)to.offset % to_pitch, (size_t)to.offset / to_pitch, 0};
  if (from.on_host)
    return tw_cl.clEnqueueWriteBufferRect(state->queue, to.memory, 0, destination, corner, region, to_pitch,
                                          0, from_pitch, 0, (char *)from.memory + from.offset, 0, NULL, NULL);
  if (to.on_host)
    return tw_cl.clEnqueueReadBufferRect(state->queue, from.memory, 0, source, corner, region, from_pitch, 0,
                                         to_pitch, 0, (char *)to.memory + to.offset, 0, NULL, NULL);
  return tw_cl.clEnqueueCopyBufferRect(state->queue, from.memory, to.memory, source, destination, region,
                                       from_pitch, 0, to_pitch, 0, 0, NULL, NULL);
}

static tw_status copy_rows(tw_context *context, tw_rows from, tw_rows to, int64_t width, int64_t height) {
  /* PoCL 3.1 crashes on a rectangle of a sub-buffer. */
  if (!from.on_host) leave_sub_buffer(&from.memory, &from.offset);
  if (!to.on_host) leave_sub_buffer(&to.memory, &to.offset);
  const size_t region[3] = {(size_t)width, (size_t)height, 1};
  const int result = height == 1 ? copy_run(state_of(context), from, to, region[0])
                                 : copy_rectangle(state_of(context), from, to, region);
  return tw_opencl_check(context, result, "copy an array");
}

/* It has no padding, which could carry it past the size limit of a __constant argument. */
static tw_status load_constant(tw_context *context, tw_cached *constant, int64_t bytes) {
  int result = 0;
  constant->handle = tw_cl.clCreateBuffer(state_of(context)->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                          (size_t)bytes, (void *)constant->data, &result);
  return tw_opencl_check(context, result, "store a table");
}

static tw_status load_program(tw_context *context, const char *source, tw_cached *program) {
  const opencl_state *state = state_of(context);
  return tw_opencl_build(context, state->context, state->device, source, &program->handle);
}

static tw_status load_kernel(tw_context *context, const tw_cached *program, tw_cached *kernel) {
  void *device = state_of(context)->device;
  int result = 0;
  uint64_t fixed_shared = 0;
  kernel->handle = tw_cl.clCreateKernel(program->handle, kernel->name, &result);
  if (result == 0)
    tw_cl.clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof fixed_shared,
                                   &fixed_shared, NULL);
  /* The limit that a kernel reports may be below what it can take, so a launch finds that out. A merged
     launch has no second try. */
  size_t threads = (size_t)context->info.max_group_size;
  if (result == 0 && kernel->is_merged)
    tw_cl.clGetKernelWorkGroupInfo(kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads,
                                   &threads, NULL);
  kernel->max_group_size = (int64_t)threads;
  kernel->max_shared_bytes = (int64_t)(tw_opencl_number(device, CL_DEVICE_LOCAL_MEM_SIZE) - fixed_shared);
  return tw_opencl_check(context, result, "load a kernel");
}

static void unload(tw_context *context, const tw_cached *cached) {
  (void)context;
  if (cached->kind == TW_CACHED_KERNEL) tw_cl.clReleaseKernel(cached->handle);
  if (cached->kind == TW_CACHED_PROGRAM) tw_cl.clReleaseProgram(cached->handle);
  if (cached->kind == TW_CACHED_CONSTANT) tw_cl.clReleaseMemObject(cached->handle);
}

static int set_arguments(void *kernel, const tw_launch *request) {
  for (int i = 0; i < request->argument_count; ++i) {
    const tw_argument *argument = &request->arguments[i];
    const int result = tw_cl.clSetKernelArg(kernel, (unsigned)i, (size_t)argument->size, argument->value);
    if (result != 0) return result;
  }
  /* Local memory may not be empty. */
  const size_t shared_bytes = request->shared_bytes > 0 ? (size_t)request->shared_bytes : 1;
  return tw_cl.clSetKernelArg(kernel, (unsigned)request->argument_count, shared_bytes, NULL);
}

static tw_status launch(tw_context *context, tw_cached *kernel, tw_launch *request) {
  opencl_state *state = state_of(context);
  size_t local[3], global[3];
  for (int i = 0; i < 3; ++i) {
    local[i] = (size_t)request->group_size[i];
    global[i] = local[i] * (size_t)request->groups[i];
  }
  int result = set_arguments(kernel->handle, request);
  if (result == 0)
    result =
        tw_cl.clEnqueueNDRangeKernel(state->queue, kernel->handle, 3, NULL, global, local, 0, NULL, NULL);
  request->too_large = result == CL_INVALID_WORK_GROUP_SIZE || result == CL_INVALID_WORK_ITEM_SIZE ||
                       result == CL_OUT_OF_RESOURCES;
  if (!request->too_large) return tw_opencl_check(context, result, "launch a kernel");
  return tw_fail(context, TW_DEVICE_ERROR,
                 "a work-group of %zux%zux%zu is too large for this kernel on %s (OpenCL error %d)", local[0],
                 local[1], local[2], context->info.name, result);
}

static const tw_allocator device_memory = {obtain_device, discard_device};
static const tw_allocator pinned_memory = {obtain_pinned, discard_pinned};

const tw_backend tw_opencl_backend = {
    .count = tw_opencl_count,
    .describe = tw_opencl_describe,
    .open = open_device,
    .close = close_device,
    .synchronize = synchronize,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .device_memory = &device_memory,
    .pinned_memory = &pinned_memory,
    .locate = locate,
    .check_memory = check_memory,
    .copy_rows = copy_rows,
    .load_constant = load_constant,
    .load_program = load_program,
    .load_kernel = load_kernel,
    .unload = unload,
    .launch = launch,
    .mark = mark,
    .wait_for_mark = wait_for_mark,
    .dialect = &tw_opencl_c,
};
