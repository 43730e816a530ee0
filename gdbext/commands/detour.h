/* Puts the bare runtime into a process that has no loader for a library. It takes no function of
 * the program's, and none of its stack: the selected thread makes two system calls and a detour. */
#ifndef COZ_GDBEXT_DETOUR_H
#define COZ_GDBEXT_DETOUR_H

#include "gdbext/gdb/scratch.h"

/* Starts the program for that. */
void detour_launch(const char *plan);
/* `input` is as begin.h lists it, up to the architecture. */
void detour_start(const struct words *input, bool is_fresh);

#endif
