/* Gets the runtime into a process that is already running, and out again. */
#ifndef COZ_GDBEXT_INJECT_H
#define COZ_GDBEXT_INJECT_H

#include "gdbext/gdb/tables.h"

/* Goes on to run_begin() with `plan`. */
void inject_start(const char *plan, const char *breakpoints, const char *signal_table);

/* Whether that process got the runtime from inject_start(). */
bool was_injected(const struct inferior *inferior);
void inject_forget(void);

#endif
