/* What the commands that profile share. */
#ifndef COZ_GDBEXT_RUN_H
#define COZ_GDBEXT_RUN_H

#include "gdbext/surroundings.h"
#include "gdbext/undo.h"

/* A plan is the duration of a `coz run`, which may be "", or this for `coz start`. */
#define OPEN_PLAN "open"

/* Begins a run in a process that has the runtime. Each `input` here is from look_around(). */
void run_begin(const struct words *input);

/* Checks the settings, then gets a process with the runtime in it and begins a run. */
void run_inspect(const char *plan);
/* Those of one run, which another stop or an error may have left unhit. */
void run_delete_breakpoints(const char *table);

/* launch.c: has the next `run` load the runtime. `only` is NULL, or the one variable to set.
 * False if the command has failed. */
bool launch_set_environment(const char *program, const char *shown, enum undo_list undo,
			    const char *only);
bool launch_is_preloaded(const char *shown);
void launch_start(const struct words *input);
/* Goes on with a launch that stopped early, if this is one. */
bool launch_resume(const struct words *input);

/* start.c */
bool is_started(void);
/* Takes away what `coz start` set up for the next `run`. */
void disarm_next_run(const char *breakpoints);

/* Takes our lines out of the hooks that runs use. */
void run_remove_hooks(const char *captured);

#endif
