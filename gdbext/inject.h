/* Gets the runtime into a process that is already running, and out again. */
#ifndef COZ_GDBEXT_INJECT_H
#define COZ_GDBEXT_INJECT_H

#include "gdbext/tables.h"

/* Goes on to run_begin() with `plan`. */
void inject_start(const char *plan, const char *breakpoints, const char *signal_table);

/* Whether the process has the runtime now; an exec takes an injected one away. */
void capture_runtime(void);
bool has_runtime(const char *captured);

/* Whether that process got the runtime from inject_start(). */
bool was_injected(const struct inferior *inferior);
void inject_forget(void);

#endif
