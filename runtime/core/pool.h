/* Memory that is kept for reuse, so that repeated calls allocate nothing. */
#ifndef TILEWRIGHT_CORE_POOL_H
#define TILEWRIGHT_CORE_POOL_H

#include <pthread.h>
#include <stdbool.h>

#include "tilewright.h"

typedef struct tw_block {
  struct tw_block *next;
  void *memory;
  void *handle; /* the allocator's own */
  int64_t bytes;
  bool busy;
  bool captured; /* a CUDA graph may refer to it, so it lives as long as the context */
} tw_block;

typedef struct tw_allocator {
  /* Sets the memory of a block whose size is set. */
  tw_status (*obtain)(tw_context *context, tw_block *block);
  void (*discard)(tw_context *context, tw_block *block);
} tw_allocator;

typedef struct tw_pool {
  pthread_mutex_t lock;
  const tw_allocator *allocator;
  tw_block *blocks;
} tw_pool;

#pragma GCC visibility push(hidden)

void tw_pool_init(tw_pool *pool, const tw_allocator *allocator);
/* While `capturing`, nothing is freed, and the block that is handed out never will be. */
tw_status tw_pool_take(tw_context *context, tw_pool *pool, int64_t bytes, bool capturing, void **memory);
/* Returns whether all blocks are idle now. */
bool tw_pool_return(tw_pool *pool, void *memory);
/* Frees every block, busy or not. */
void tw_pool_clear(tw_context *context, tw_pool *pool);

#pragma GCC visibility pop

#endif /* TILEWRIGHT_CORE_POOL_H */
