/* The inside of a context, and what each kind of device supplies. */
#ifndef TILEWRIGHT_CORE_CONTEXT_H
#define TILEWRIGHT_CORE_CONTEXT_H

#include <stddef.h>

#include "runtime/core/core.h"
#include "runtime/core/merge.h"
#include "runtime/core/pool.h"

#pragma GCC visibility push(hidden)

#define TW_SCRATCH_ALIGNMENT 128
#define TW_HOST_POOLS 64
#define TW_CACHE_BUCKETS 64

/* One side of a copy of rows. */
typedef struct tw_rows {
  void *memory;
  int64_t offset, pitch; /* in bytes; the pitch is at least a row's width */
  bool on_host;
} tw_rows;

/* What a context keeps on its GPU for data at a fixed address in the program. */
typedef enum tw_cached_kind { TW_CACHED_KERNEL, TW_CACHED_PROGRAM, TW_CACHED_CONSTANT } tw_cached_kind;

typedef struct tw_cached {
  struct tw_cached *next;
  tw_cached_kind kind;
  const void *data;
  const char *name;     /* of a kernel */
  bool is_merged;       /* see merge.h */
  bool starts_early;    /* see native_ptx.h */
  void *handle;         /* null for a program that can't be merged */
  int32_t memory_count; /* of a merged kernel: how many of the original's arguments are memory */
  int64_t max_group_size, max_shared_bytes, allowed_shared_bytes; /* of a kernel */
} tw_cached;

/* The functions from `capturing` on are for GPUs. Those that change anything are called with the context's
   device lock held. */
typedef struct tw_backend {
  int32_t (*count)(const char **problem);
  void (*describe)(int32_t index, tw_device_info *info);
  tw_status (*open)(tw_context *context);
  void (*close)(tw_context *context);
  tw_status (*synchronize)(tw_context *context);
  tw_status (*start_timer)(tw_context *context);
  tw_status (*stop_timer)(tw_context *context, double *milliseconds);
  const tw_allocator *device_memory, *pinned_memory;

  bool (*capturing)(tw_context *context);        /* optional */
  bool (*is_thread_bound)(tw_context *context);  /* optional: the stream is another on each thread */
  void (*scratch_released)(tw_context *context); /* optional */
  tw_array (*locate)(const tw_array *array);     /* optional */
  tw_status (*check_memory)(tw_context *context, const char *name, void *memory, int64_t begin, int64_t end);
  tw_status (*copy_rows)(tw_context *context, tw_rows from, tw_rows to, int64_t width, int64_t height);
  tw_status (*load_constant)(tw_context *context, tw_cached *constant, int64_t bytes);
  tw_status (*load_program)(tw_context *context, const char *source, tw_cached *program);
  tw_status (*load_kernel)(tw_context *context, const tw_cached *program, tw_cached *kernel);
  void (*unload)(tw_context *context, const tw_cached *cached);
  tw_status (*launch)(tw_context *context, tw_cached *kernel, tw_launch *launch);
  /* The host may later wait for the work that is queued now, and for no more. */
  tw_status (*mark)(tw_context *context);
  tw_status (*wait_for_mark)(tw_context *context);
  const tw_dialect *dialect;
} tw_backend;

extern const tw_backend tw_cpu_backend, tw_cuda_backend, tw_opencl_backend;
extern const tw_allocator tw_host_allocator;

struct tw_context {
  tw_context_head head;
  const tw_backend *backend; /* null if the context could not be created */
  void *state;               /* the backend's */
  tw_device_info info;
  int32_t threads;
  int32_t max_group_extents[3];

  /* A pipeline's parallel tasks may all use the device, and all fail. */
  pthread_mutex_t device_lock, message_lock;
  char message[TW_MESSAGE_SIZE];

  tw_cached *cache[TW_CACHE_BUCKETS];
  tw_pool device_arrays, host_arrays, device_scratch;
  tw_pool host_scratch[TW_HOST_POOLS]; /* by thread, so that tasks neither contend nor trade cache lines */
  int64_t launch_count;
  struct tw_chunk *chunks; /* pinned memory that a batch's work up to the mark uses */
};

__attribute__((format(printf, 3, 4))) tw_status tw_fail(tw_context *context, tw_status status,
                                                        const char *format, ...);
tw_status tw_fail_host_memory(tw_context *context, int64_t bytes);
/* Fails unless `context` is open on a device of that kind. */
tw_status tw_require_device(tw_context *context, tw_device kind, const char *function);
/* Frees all that the context holds on its GPU. */
void tw_clear_device(tw_context *context);

/* Call it with the device lock held. */
tw_status tw_launch_kernel(tw_context *context, tw_cached *kernel, tw_launch *launch);
/* The merged form of a launch's kernel, if that can take its work-groups. */
tw_status tw_find_merged_kernel(tw_context *context, tw_launch *launch, tw_cached **kernel);

tw_status tw_copy(tw_context *context, const tw_array *from, const tw_array *to);
tw_status tw_choose_cpu_level(tw_context *context);
int64_t tw_nanoseconds(void);

/* From 1 up on the pool's threads, else 0. */
int32_t tw_thread_number(void);
#define TW_MAX_THREADS 256

#pragma GCC visibility pop

#endif /* TILEWRIGHT_CORE_CONTEXT_H */
