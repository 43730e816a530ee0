/* Gets the runtime into a process that is already running, by calls that GDB makes. */
#ifndef COZ_GDBEXT_INJECT_H
#define COZ_GDBEXT_INJECT_H

#include "gdbext/gdb/tables.h"

/* Goes on to run_begin() with `plan`. */
void inject_start(const char *plan, const char *breakpoints, const char *signal_table);

#endif
