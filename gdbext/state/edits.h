/* Carries out what the controller asks of GDB: writes to the program, and
 * breakpoints that count. */
#ifndef COZ_GDBEXT_EDITS_H
#define COZ_GDBEXT_EDITS_H

#include "gdbext/gdb/scratch.h"

/* `data` is from a reply; see cli/serve/runs.c. `breakpoints` is GDB's table. */
void edits_apply(const struct words *data, size_t first, const char *breakpoints);
void edits_delete_counters(const char *breakpoints);

#endif
