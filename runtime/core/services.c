/* The table through which pipelines reach the core. */
#define _GNU_SOURCE /* for dl_iterate_phdr and memmem */
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/context.h"

static tw_status fail(tw_context *context, tw_status status, const char *message) {
  return tw_fail(context, status, "%s", message);
}

static int parallel_for(tw_context *context, int32_t count, tw_task task, void *closure) {
  return tw_parallel_for(context->threads, count, task, closure);
}

/* Vector code may read a little past the last element that it needs. */
static int64_t padded(int64_t bytes) {
  const int64_t unit = TW_SCRATCH_ALIGNMENT;
  return (bytes + 2 * unit - 1) / unit * unit;
}

/* A host block starts with the address of its pool, as any thread may release it. */
static tw_status allocate_on_host(tw_context *context, int64_t bytes, void **memory) {
  tw_pool *pool = &context->host_scratch[tw_thread_number() % TW_HOST_POOLS];
  void *block = NULL;
  const tw_status status = tw_pool_take(context, pool, TW_SCRATCH_ALIGNMENT + padded(bytes), false, &block);
  if (status != TW_OK) return status;
  *(tw_pool **)block = pool;
  *memory = (char *)block + TW_SCRATCH_ALIGNMENT;
  return TW_OK;
}

static tw_status allocate(tw_context *context, tw_device where, int64_t bytes, void **memory) {
  if (bytes < 0 || bytes > INT64_MAX / 2)
    return tw_fail(context, TW_OUT_OF_MEMORY, "out of memory: %" PRIu64 " bytes are needed", (uint64_t)bytes);
  if (where == TW_CPU) return allocate_on_host(context, bytes, memory);
  pthread_mutex_lock(&context->device_lock);
  const bool capturing = context->backend->capturing && context->backend->capturing(context);
  const tw_status status = tw_pool_take(context, &context->device_scratch, padded(bytes), capturing, memory);
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

/* Queued work may still use a released device block. That is safe, as its next user is queued after it. */
static void release(tw_context *context, tw_device where, void *memory) {
  if (!memory) return;
  if (where == TW_CPU) {
    void *block = (char *)memory - TW_SCRATCH_ALIGNMENT;
    tw_pool_return(*(tw_pool **)block, block);
    return;
  }
  pthread_mutex_lock(&context->device_lock);
  if (tw_pool_return(&context->device_scratch, memory) && context->backend->scratch_released)
    context->backend->scratch_released(context);
  pthread_mutex_unlock(&context->device_lock);
}

static tw_pool *array_pool(tw_context *context, tw_device where) {
  return where == TW_CPU ? &context->host_arrays : &context->device_arrays;
}

tw_status tw_allocate_array(tw_context *context, tw_device where, int64_t bytes, void **memory) {
  pthread_mutex_lock(&context->device_lock);
  const tw_status status = tw_pool_take(context, array_pool(context, where), padded(bytes), false, memory);
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

void tw_release_array(tw_context *context, tw_device where, void *memory) {
  tw_pool_return(array_pool(context, where), memory);
}

static tw_cached **bucket_of(tw_context *context, const tw_cached *key) {
  return &context->cache[((uintptr_t)key->data + (uintptr_t)key->name) / 32 % TW_CACHE_BUCKETS];
}

static tw_cached *find(tw_context *context, const tw_cached *key) {
  tw_cached *cached = *bucket_of(context, key);
  while (cached && (cached->kind != key->kind || cached->data != key->data || cached->name != key->name ||
                    cached->is_merged != key->is_merged))
    cached = cached->next;
  return cached;
}

static tw_status remember(tw_context *context, const tw_cached *loaded) {
  tw_cached *cached = malloc(sizeof *cached);
  if (!cached) {
    if (loaded->handle) context->backend->unload(context, loaded);
    return tw_fail_host_memory(context, sizeof *cached);
  }
  tw_cached **bucket = bucket_of(context, loaded);
  *cached = *loaded;
  cached->next = *bucket;
  *bucket = cached;
  return TW_OK;
}

static int holds_address(struct dl_phdr_info *image, size_t size, void *address) {
  (void)size;
  for (int i = 0; i < image->dlpi_phnum; ++i) {
    const uintptr_t start = image->dlpi_addr + image->dlpi_phdr[i].p_vaddr;
    if (image->dlpi_phdr[i].p_type == PT_LOAD && (uintptr_t)address - start < image->dlpi_phdr[i].p_memsz)
      return 1;
  }
  return 0;
}

static tw_status constant(tw_context *context, const void *data, int64_t bytes, void **memory) {
  tw_cached entry = {.kind = TW_CACHED_CONSTANT, .data = data};
  tw_status status = TW_OK;
  pthread_mutex_lock(&context->device_lock);
  const tw_cached *cached = find(context, &entry);
  if (!cached && dl_iterate_phdr(holds_address, (void *)data)) {
    status = context->backend->load_constant(context, &entry, bytes);
    if (status == TW_OK) status = remember(context, &entry);
    cached = find(context, &entry);
  }
  *memory = cached ? cached->handle : NULL;
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

static tw_status check_memory(tw_context *context, const char *name, void *memory, int64_t begin,
                              int64_t end) {
  return context->backend->check_memory(context, name, memory, begin, end);
}

static tw_array locate(tw_context *context, const tw_array *array) {
  return array->device != TW_CPU && context->backend->locate ? context->backend->locate(array) : *array;
}

static tw_status load_merged_program(tw_context *context, tw_cached *program) {
  char *source = NULL;
  size_t bytes = 0;
  FILE *out = open_memstream(&source, &bytes);
  if (!out) return tw_fail_host_memory(context, (int64_t)strlen(program->data));
  const bool is_written = context->backend->dialect->merge(program->data, out) && !ferror(out);
  /* A failure is remembered too, so that the next item does not compile it again. */
  if (fclose(out) != 0 || !is_written || context->backend->load_program(context, source, program) != TW_OK)
    program->handle = NULL;
  free(source);
  return TW_OK;
}

static int32_t count_memory_arguments(const tw_dialect *dialect, const char *source, const char *name) {
  const size_t length = strlen(name);
  while ((source = strstr(source, dialect->kernel_mark)) != NULL) {
    source += strlen(dialect->kernel_mark);
    if (strncmp(source, name, length) == 0 && source[length] == '(') break;
  }
  int32_t count = 0;
  for (const char *end = source ? strchr(source, ')') : NULL; end; ++source, ++count) {
    source = memmem(source, (size_t)(end - source), dialect->memory_mark, strlen(dialect->memory_mark));
    if (!source) break;
  }
  return count;
}

static tw_status load_kernel(tw_context *context, tw_cached *kernel) {
  tw_cached key = {.kind = TW_CACHED_PROGRAM, .data = kernel->data, .is_merged = kernel->is_merged};
  tw_status status = TW_OK;
  if (!find(context, &key)) {
    status = key.is_merged ? load_merged_program(context, &key)
                           : context->backend->load_program(context, key.data, &key);
    if (status == TW_OK) status = remember(context, &key);
  }
  const tw_cached *program = find(context, &key);
  if (!program) return status;
  if (!program->handle) return tw_fail(context, TW_UNAVAILABLE, "%s can't be merged", kernel->name);
  if (kernel->is_merged)
    kernel->memory_count = count_memory_arguments(context->backend->dialect, kernel->data, kernel->name);
  status = context->backend->load_kernel(context, program, kernel);
  return status == TW_OK ? remember(context, kernel) : status;
}

static tw_status check_group(tw_context *context, const tw_cached *kernel, tw_launch *launch) {
  const int32_t *size = launch->group_size, *limit = context->max_group_extents;
  launch->too_large = 1;
  if (size[0] > limit[0] || size[1] > limit[1] || size[2] > limit[2] ||
      (int64_t)size[0] * size[1] * size[2] > kernel->max_group_size)
    return tw_fail(
        context, TW_DEVICE_ERROR,
        "a work-group of %dx%dx%d is too large: %s allows this kernel %" PRId64 " threads, within %dx%dx%d",
        size[0], size[1], size[2], context->info.name, kernel->max_group_size, limit[0], limit[1], limit[2]);
  if (launch->shared_bytes > kernel->max_shared_bytes)
    return tw_fail(context, TW_DEVICE_ERROR,
                   "a work-group with %d bytes of shared memory is too large: %s allows %" PRId64,
                   launch->shared_bytes, context->info.name, kernel->max_shared_bytes);
  launch->too_large = 0;
  return TW_OK;
}

static tw_status find_kernel(tw_context *context, tw_launch *request, bool is_merged, tw_cached **kernel) {
  tw_cached key = {
      .kind = TW_CACHED_KERNEL, .data = request->source, .name = request->name, .is_merged = is_merged};
  const tw_status status = find(context, &key) ? TW_OK : load_kernel(context, &key);
  *kernel = find(context, &key);
  return *kernel ? check_group(context, *kernel, request) : status;
}

tw_status tw_find_merged_kernel(tw_context *context, tw_launch *launch, tw_cached **kernel) {
  pthread_mutex_lock(&context->device_lock);
  const tw_status status = find_kernel(context, launch, true, kernel);
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

tw_status tw_launch_kernel(tw_context *context, tw_cached *kernel, tw_launch *launch) {
  const tw_status status = context->backend->launch(context, kernel, launch);
  context->launch_count += status == TW_OK;
  return status;
}

static tw_status launch(tw_context *context, tw_launch *request) {
  for (int i = 0; i < 3; ++i)
    if (request->groups[i] <= 0 || request->group_size[i] <= 0) return TW_OK;
  tw_cached *kernel = NULL;
  pthread_mutex_lock(&context->device_lock);
  tw_status status = find_kernel(context, request, false, &kernel);
  if (status == TW_OK) status = tw_launch_kernel(context, kernel, request);
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

const tw_services *tw_core_services(void) {
  static const tw_services services = {
      .version = TW_MODULE_VERSION,
      .fail = fail,
      .parallel_for = parallel_for,
      .allocate = allocate,
      .release = release,
      .constant = constant,
      .check_memory = check_memory,
      .copy = tw_copy,
      .launch = launch,
      .synchronize = tw_context_synchronize,
      .locate = locate,
  };
  return &services;
}
