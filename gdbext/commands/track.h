/* What the other commands tell `coz track`. */
#ifndef COZ_GDBEXT_TRACK_H
#define COZ_GDBEXT_TRACK_H

#include "gdbext/gdb/scratch.h"

/* Ends a command that has changed the points. */
void track_look_again(void);
/* While the profiler counts visits, ours would only slow the program. `input` is from
 * look_around(). */
void track_note_profiling(const struct words *input, bool is_on);
/* The next stop is one of our own, and no sample. */
void track_skip_stop(void);

/* Defines the command that hook-stop runs. */
void track_define_hook(void);

#endif
