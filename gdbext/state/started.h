/* Whether `coz start` is on. */
#ifndef COZ_GDBEXT_STARTED_H
#define COZ_GDBEXT_STARTED_H

#include <stdbool.h>

void note_started(bool is_remote);
bool is_started_locally(void);
bool is_started(void);
/* Takes away what `coz start` set up for the next `run`. */
void disarm_next_run(const char *breakpoints);

/* Where each new process is stopped, for its run to begin. */
const char *first_function(void);

#endif
