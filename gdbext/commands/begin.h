/* The beginning and the end of any run. */
#ifndef COZ_GDBEXT_BEGIN_H
#define COZ_GDBEXT_BEGIN_H

#include "gdbext/gdb/undo.h"
#include "gdbext/state/surroundings.h"

/* A plan is the duration of a `coz run`, which may be "", or this for `coz start`. */
#define OPEN_PLAN "open"

/* Begins a run in a process that has the runtime. Each `input` here is from look_around(). */
void run_begin(const struct words *input);

/* The further captures of the step that follows run_inspect(). */
enum { SIGNAL_HANDLING = LOOKED_AROUND, ARCHITECTURE, LOCKING, CALLING, LIBRARIES, STOP_MODE };

/* Checks the settings, then gets a process with the runtime in it and begins a run. */
void run_inspect(const char *plan);
/* Those of one run, which another stop or an error may have left unhit. */
void run_delete_breakpoints(const char *table);

/* Takes our lines out of the hooks that runs use. */
void run_remove_hooks(const char *captured);

#endif
