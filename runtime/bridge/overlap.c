#include "runtime/bridge/call.h"

bool tw_overlaps_itself(const tw_array *array) {
  int order[TW_MAX_RANK];
  tw_order_axes(array, order);
  int64_t reach = 1;
  for (int i = 0; i < array->rank; ++i) {
    if (array->shape[order[i]] == 1) continue;
    const int64_t stride = llabs(array->strides[order[i]]);
    if (stride < reach) return true;
    reach += (array->shape[order[i]] - 1) * stride;
  }
  return false;
}

/* Addresses, or offsets in a cl_mem. */
static tw_span addresses(const tw_array *array) {
  const int64_t base = array->device == TW_OPENCL ? 0 : (int64_t)(intptr_t)array->data;
  const tw_span span = tw_span_of(array);
  return (tw_span){base + span.begin, base + span.end};
}

/* The columns that an array occupies when memory is seen as rows of `pitch` bytes. */
static tw_span columns(const tw_array *array, int64_t pitch) {
  tw_array row = *array;
  for (int axis = 0; axis < row.rank; ++axis)
    if (row.shape[axis] > 1 && row.strides[axis] * tw_type_size(row.type) % pitch == 0) row.shape[axis] = 1;
  return addresses(&row);
}

/* Two regions of one image, or two of its channels, interleave without sharing a byte. */
static bool side_by_side(const tw_array *first, const tw_array *second) {
  for (int axis = 0; axis < first->rank; ++axis) {
    if (first->shape[axis] == 1 || first->strides[axis] == 0) continue;
    const int64_t pitch = llabs(first->strides[axis]) * tw_type_size(first->type);
    const tw_span left = columns(first, pitch), right = columns(second, pitch);
    const int64_t distance = ((right.begin - left.begin) % pitch + pitch) % pitch;
    if (distance >= left.end - left.begin && distance + (right.end - right.begin) <= pitch) return true;
  }
  return false;
}

bool tw_overlap(const tw_array *first, const tw_array *second) {
  /* CUDA and the host share one address space, in which mapped memory has one address for both. */
  const bool in_buffer = first->device == TW_OPENCL;
  if (in_buffer != (second->device == TW_OPENCL) || (in_buffer && first->data != second->data)) return false;
  const tw_span one = addresses(first), other = addresses(second);
  if (one.end <= other.begin || other.end <= one.begin) return false;
  return !side_by_side(first, second) && !side_by_side(second, first);
}
