/* Copies between strided arrays, as few rectangles of bytes as their layouts allow. */
#include <string.h>

#include "runtime/core/context.h"
#include "runtime/core/view.h"

/* Past this many transfers, it is faster to rearrange the host's side in scratch memory first. */
#define MAX_DIRECT_TRANSFERS 64

typedef struct step {
  int64_t count, from, to; /* strides in bytes */
} step;

/* Runs of `width` bytes, repeated by `rows`, and all that by each of `outer`. */
typedef struct plan {
  int64_t width;
  step rows, outer[TW_MAX_RANK];
} plan;

static plan make_plan(const tw_array *from, const tw_array *to) {
  const int64_t size = tw_type_size(to->type);
  step steps[TW_MAX_RANK + 1] = {{size, 1, 1}};
  int count = 1, order[TW_MAX_RANK];
  tw_order_axes(to, order);
  for (int i = 0; i < to->rank; ++i) {
    const step next = {to->shape[order[i]], from->strides[order[i]] * size, to->strides[order[i]] * size};
    step *last = &steps[count - 1];
    if (next.count == 1) continue;
    if (next.from == last->from * last->count && next.to == last->to * last->count)
      last->count *= next.count;
    else
      steps[count++] = next;
  }
  const int64_t width = steps[0].count;
  plan result = {width, {1, width, width}, {{1, 0, 0}, {1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  const bool has_rows = count > 1 && steps[1].from >= width && steps[1].to >= width;
  if (has_rows) result.rows = steps[1];
  for (int i = has_rows ? 2 : 1, next = 0; i < count; ++i) result.outer[next++] = steps[i];
  return result;
}

static int64_t transfer_count(const plan *copy) {
  int64_t count = 1;
  for (int i = 0; i < TW_MAX_RANK; ++i) count *= copy->outer[i].count;
  return count;
}

static tw_status copy_rows(tw_context *context, tw_rows from, tw_rows to, int64_t width, int64_t height) {
  if (from.on_host && to.on_host) {
    for (int64_t row = 0; row < height; ++row)
      memcpy((char *)to.memory + to.offset + row * to.pitch,
             (const char *)from.memory + from.offset + row * from.pitch, (size_t)width);
    return TW_OK;
  }
  pthread_mutex_lock(&context->device_lock);
  const tw_status status = context->backend->copy_rows(context, from, to, width, height);
  pthread_mutex_unlock(&context->device_lock);
  return status;
}

static tw_status run_plan(tw_context *context, const plan *copy, const tw_array *from, const tw_array *to) {
  tw_status status = TW_OK;
  const int64_t transfers = transfer_count(copy);
  for (int64_t transfer = 0; transfer < transfers && status == TW_OK; ++transfer) {
    tw_rows source = {from->data, from->byte_offset, copy->rows.from, from->device == TW_CPU};
    tw_rows destination = {to->data, to->byte_offset, copy->rows.to, to->device == TW_CPU};
    for (int64_t i = 0, rest = transfer; rest > 0; rest /= copy->outer[i++].count) {
      source.offset += rest % copy->outer[i].count * copy->outer[i].from;
      destination.offset += rest % copy->outer[i].count * copy->outer[i].to;
    }
    status = copy_rows(context, source, destination, copy->width, copy->rows.count);
  }
  return status;
}

static tw_status copy_directly(tw_context *context, const tw_array *from, const tw_array *to) {
  const plan copy = make_plan(from, to);
  const tw_status status = run_plan(context, &copy, from, to);
  if ((from->device == TW_CPU) == (to->device == TW_CPU)) return status;
  /* Even after a failure, earlier transfers must be done with the host's memory. */
  const tw_status finished = context->backend->synchronize(context);
  return status != TW_OK ? status : finished;
}

static tw_status copy_through_scratch(tw_context *context, const tw_array *from, const tw_array *to) {
  const tw_services *services = context->head.services;
  tw_array scratch = tw_packed_like(from->device == TW_CPU ? to : from, TW_CPU, false);
  tw_status status = services->allocate(context, TW_CPU, tw_span_of(&scratch).end, &scratch.data);
  if (status == TW_OK) status = copy_directly(context, from, &scratch);
  if (status == TW_OK) status = copy_directly(context, &scratch, to);
  services->release(context, TW_CPU, scratch.data);
  return status;
}

tw_status tw_copy(tw_context *context, const tw_array *from, const tw_array *to) {
  if (tw_is_empty(to)) return TW_OK;
  if ((from->device == TW_CPU) == (to->device == TW_CPU)) return copy_directly(context, from, to);
  if (context->backend->capturing && context->backend->capturing(context))
    return tw_fail(context, TW_INVALID_ARGUMENT,
                   "a call that uses host memory cannot be captured in a CUDA graph");
  const plan copy = make_plan(from, to);
  if (transfer_count(&copy) > MAX_DIRECT_TRANSFERS) return copy_through_scratch(context, from, to);
  return copy_directly(context, from, to);
}
