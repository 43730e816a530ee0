/* Starts the program with the runtime in it. */
#ifndef COZ_GDBEXT_LAUNCH_H
#define COZ_GDBEXT_LAUNCH_H

#include "gdbext/gdb/undo.h"

/* Has the next `run` load the runtime. `only` is NULL, or the one variable to set.
 * False if the command has failed. */
bool launch_set_environment(const char *program, const char *shown, enum undo_list undo,
			    const char *only);
bool launch_is_preloaded(const char *shown);
void launch_start(const struct words *input);
/* Goes on with a launch that stopped early, if this is one. */
bool launch_resume(const struct words *input);

/* Whether the program of the last launch_set_environment() cannot load the library. */
bool launch_is_bare(void);

#endif
