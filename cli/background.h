/* Leaves the rest of `coz prof -b` to a process in the background. */
#ifndef COZ_BACKGROUND_H
#define COZ_BACKGROUND_H

#include "lib/base/error.h"

#include <sys/types.h>

/* Returns in the background. The caller's own process exits once the command has started, or has
 * failed to. */
MUST_CHECK struct error *background_enter(const char *profile);
void background_started(pid_t command);
/* Hands the error to the process that waits, if it still does. */
void background_fail(struct error *error);

#endif
