/* The module format: all that passes between a compiled pipeline and the program that runs it. Stored modules
   depend on these layouts, so members are only ever appended, under a new TW_MODULE_VERSION. */
#ifndef TILEWRIGHT_CORE_MODULE_H
#define TILEWRIGHT_CORE_MODULE_H

#include "tilewright.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MODULE_VERSION 1

/* A parameter's value: `real` for the float types, else `integer` (a choice is its index). */
typedef union tw_scalar {
  int64_t integer;
  double real;
} tw_scalar;

/* One variant of the context's target, and a value for each of that target's run-time knobs. */
typedef struct tw_schedule {
  int32_t variant;
  const int32_t *knobs;
} tw_schedule;

/* A module exports one of these as `tw_module`; a static library names it `NAME_pipeline`. Arrays and
   parameters are in the manifest's order. */
typedef struct tw_pipeline {
  uint32_t version;
  const char *manifest; /* JSON; see runtime/pipeline/manifest.h */
  /* Sets each output's type, rank, shape and dense strides. Reads no element of any input. */
  tw_status (*shapes)(tw_context *context, const tw_array *inputs, const tw_scalar *parameters,
                      tw_array *outputs);
  /* With a null `schedule` the pipeline picks among its own, and shrinks a work-group that the device
     refuses. A given schedule is run as it is. */
  tw_status (*run)(tw_context *context, const tw_array *inputs, const tw_scalar *parameters,
                   const tw_array *outputs, const tw_schedule *schedule);
} tw_pipeline;

#ifdef __cplusplus
}
#endif

#endif /* TILEWRIGHT_CORE_MODULE_H */
