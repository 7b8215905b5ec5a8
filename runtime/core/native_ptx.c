#define _GNU_SOURCE /* for memmem and strchrnul */
#include "runtime/core/native_ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_HEAD ".version 5.0\n.target sm_61"

typedef struct generation {
  int capability, driver_version;
  const char *head, *least, *greatest;
  bool starts_early, reads_ahead;
} generation;

/* The newest first. CUDA graphs can hold an early start from 12.3. Such small halves have the same order as
   f16s, and without .ftz none is flushed. */
static const generation generations[] = {
    {90, 12030, ".version 8.0\n.target sm_90", "min.u16x2 %tw_a, %tw_a, %tw_b;",
     "max.u16x2 %tw_a, %tw_a, %tw_b;", true, true},
    {80, 11000, ".version 7.0\n.target sm_80", "min.f16x2 %tw_a, %tw_a, %tw_b;",
     "max.f16x2 %tw_a, %tw_a, %tw_b;", false, false},
};

static const char *find(const char *line, const char *end, const char *word) {
  return memmem(line, (size_t)(end - line), word, strlen(word));
}

/* Writes a line up to `old_text`, and `new_text` in its place. Returns the rest, or all if it has none. */
static const char *replace(FILE *out, const char *line, const char *end, const char *old_text,
                           const char *new_text) {
  const char *found = find(line, end, old_text);
  if (!found) return line;
  fwrite(line, 1, (size_t)(found - line), out);
  fputs(new_text, out);
  return found + strlen(old_text);
}

static void rewrite(FILE *out, const char *line, const generation *gpu) {
  bool is_early = false; /* the kernel that this line is in */
  for (const char *end; *line; line = end) {
    end = strchrnul(line, '\n');
    end += *end != 0;
    if (*line == '.' && (find(line, end, ".entry ") || find(line, end, ".func")))
      is_early = gpu->starts_early && find(line, end, TW_EARLY_KERNEL);
    if (is_early && *line == '{') line = replace(out, line, end, "{", "{\n\tgriddepcontrol.wait;");
    /* The assembler may move a load of memory that it takes for constant to before the wait. */
    if (is_early) line = replace(out, line, end, "ld.global.nc.", "ld.global.");
    if (gpu->reads_ahead) line = replace(out, line, end, TW_PTX_READ_AHEAD, "prefetch.global.L2 ");
    line = replace(out, line, end, TW_PTX_LEAST_HALVES, gpu->least);
    line = replace(out, line, end, TW_PTX_GREATEST_HALVES, gpu->greatest);
    fwrite(line, 1, (size_t)(end - line), out);
  }
}

tw_native_ptx tw_make_native_ptx(const char *source, int capability, int driver_version) {
  const char *head = strstr(source, OLDEST_HEAD);
  /* Later targets refuse the shuffles that a user's generator may have. */
  if (!head || strstr(source, "shfl.")) return (tw_native_ptx){NULL, false};
  for (size_t i = 0; i < sizeof generations / sizeof *generations; ++i) {
    const generation *gpu = &generations[i];
    if (capability < gpu->capability || driver_version < gpu->driver_version) continue;
    if (!(gpu->starts_early && strstr(source, TW_EARLY_KERNEL)) &&
        !(gpu->reads_ahead && strstr(source, TW_PTX_READ_AHEAD)) && !strstr(source, TW_PTX_COMPARE_HALVES))
      break;
    tw_native_ptx native = {NULL, gpu->starts_early};
    size_t bytes = 0;
    FILE *out = open_memstream(&native.text, &bytes);
    if (!out) break;
    fputs(gpu->head, out);
    rewrite(out, head + strlen(OLDEST_HEAD), gpu);
    const bool is_written = !ferror(out);
    if (fclose(out) == 0 && is_written) return native;
    free(native.text);
    break;
  }
  return (tw_native_ptx){NULL, false};
}
