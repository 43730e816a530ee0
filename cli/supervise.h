/* Sees a profiled command through, from its start to its last descendant. */
#ifndef COZ_SUPERVISE_H
#define COZ_SUPERVISE_H

#include "lib/session/session.h"

/* Begins a run with `options`, runs the command as often as they say, and gives the status for `coz
 * run`. `started` may be NULL. */
MUST_CHECK struct error *supervise(struct session *session, struct options *options,
				   char *const *arguments, void (*started)(pid_t), int *status);

#endif
