/* Lets the controller load the runtime into an attached process, while GDB has let go of it. Unlike
 * a call by GDB, that needs no stack of the program's, and is safe if GDB is killed. */
#ifndef COZ_GDBEXT_HANDOVER_H
#define COZ_GDBEXT_HANDOVER_H

#include "gdbext/gdb/scratch.h"

/* Whether the program may run for a moment without GDB. `input` follows run_inspect(). */
bool handover_is_possible(const struct words *input);
/* Goes on to run_begin(). */
void handover_start(const struct words *input);

#endif
