/* Drivers are loaded on first use, so a program starts without them. */
#ifndef TILEWRIGHT_CORE_DRIVER_H
#define TILEWRIGHT_CORE_DRIVER_H

#include <dlfcn.h>
#include <stdio.h>

#include "runtime/core/core.h"

typedef struct tw_driver_entry {
  const char *symbol; /* null after the last */
  void **function;
  bool is_optional;
} tw_driver_entry;

typedef struct tw_driver_problem {
  char text[TW_MESSAGE_SIZE / 2];
} tw_driver_problem;

/* Finds every entry's function in `file`, or says why `title` is of no use. */
static inline bool tw_load_driver(const char *file, const char *title, const tw_driver_entry *entries,
                                  tw_driver_problem *problem) {
  void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(problem->text, sizeof problem->text, "%s cannot be loaded (%s)", title, dlerror());
    return false;
  }
  for (; entries->symbol; ++entries) {
    *entries->function = dlsym(library, entries->symbol);
    if (*entries->function || entries->is_optional) continue;
    snprintf(problem->text, sizeof problem->text, "%s is too old: it lacks %s", title, entries->symbol);
    return false;
  }
  return true;
}

#endif /* TILEWRIGHT_CORE_DRIVER_H */
