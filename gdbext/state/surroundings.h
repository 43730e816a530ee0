/* What a command first asks GDB: the inferior, its breakpoints and its threads. */
#ifndef COZ_GDBEXT_SURROUNDINGS_H
#define COZ_GDBEXT_SURROUNDINGS_H

#include "gdbext/gdb/tables.h"

/* The captures of look_around(). */
enum { PLAN = 1, INFERIOR, BREAKPOINTS, THREADS, LOOKED_AROUND };

void look_around(const char *step, const char *plan);
void capture_surroundings(const char *plan);

/* The `input` of these two is from look_around(). */
bool has_running_threads(const struct words *input);
/* A request that opens with the process and whether its threads are running. */
struct words request_about(const char *name, const struct words *input);
/* Ends the run of a process that is gone, or going. */
struct words request_last_results(void);

/* What to say if a breakpoint of the user's distorts the run, or NULL. */
const char *slowing_remark(const char *breakpoints);
/* Puts that in the profile, if the run is on this machine. */
void record_slowing_breakpoint(const struct words *input);

#endif
