/* A request takes the smallest idle block that holds it. If none does, a new block replaces the largest idle
   one. So there are never more blocks than were once in use together, and their sizes only grow: any repeated
   series of calls reaches a state in which it allocates nothing. */
#include "runtime/core/pool.h"

#include <stdlib.h>

#include "runtime/core/context.h"

void tw_pool_init(tw_pool *pool, const tw_allocator *allocator) {
  pthread_mutex_init(&pool->lock, NULL);
  pool->allocator = allocator;
  pool->blocks = NULL;
}

static tw_block *smallest_fit(const tw_pool *pool, int64_t bytes) {
  tw_block *best = NULL;
  for (tw_block *block = pool->blocks; block; block = block->next)
    if (!block->busy && block->bytes >= bytes && (!best || block->bytes < best->bytes)) best = block;
  return best;
}

static void discard(tw_context *context, tw_pool *pool, tw_block **link) {
  tw_block *block = *link;
  *link = block->next;
  pool->allocator->discard(context, block);
  free(block);
}

static bool discard_largest_idle(tw_context *context, tw_pool *pool) {
  tw_block **largest = NULL;
  for (tw_block **link = &pool->blocks; *link; link = &(*link)->next)
    if (!(*link)->busy && !(*link)->captured && (!largest || (*link)->bytes > (*largest)->bytes))
      largest = link;
  if (largest) discard(context, pool, largest);
  return largest != NULL;
}

static tw_status grow(tw_context *context, tw_pool *pool, int64_t bytes, bool may_free) {
  tw_block *block = calloc(1, sizeof *block);
  if (!block) return tw_fail_host_memory(context, sizeof *block);
  block->bytes = bytes;
  if (may_free) discard_largest_idle(context, pool);
  tw_status status = pool->allocator->obtain(context, block);
  while (status == TW_OUT_OF_MEMORY && may_free && discard_largest_idle(context, pool))
    status = pool->allocator->obtain(context, block);
  if (status != TW_OK) {
    free(block);
    return status;
  }
  block->next = pool->blocks;
  pool->blocks = block;
  return TW_OK;
}

tw_status tw_pool_take(tw_context *context, tw_pool *pool, int64_t bytes, bool capturing, void **memory) {
  pthread_mutex_lock(&pool->lock);
  tw_block *block = smallest_fit(pool, bytes);
  const tw_status status = block ? TW_OK : grow(context, pool, bytes, !capturing);
  if (status == TW_OK) {
    if (!block) block = pool->blocks;
    block->busy = true;
    block->captured |= capturing;
    *memory = block->memory;
  }
  pthread_mutex_unlock(&pool->lock);
  return status;
}

bool tw_pool_return(tw_pool *pool, void *memory) {
  bool all_idle = true;
  pthread_mutex_lock(&pool->lock);
  for (tw_block *block = pool->blocks; block; block = block->next) {
    if (block->memory == memory) block->busy = false;
    all_idle &= !block->busy;
  }
  pthread_mutex_unlock(&pool->lock);
  return all_idle;
}

void tw_pool_clear(tw_context *context, tw_pool *pool) {
  while (pool->blocks) discard(context, pool, &pool->blocks);
}
