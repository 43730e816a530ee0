/* Sees a profiled command through, from its start to its last descendant. */
#ifndef COZ_SUPERVISE_H
#define COZ_SUPERVISE_H

#include "lib/control/controller.h"

/* Runs it as often as the options say, and gives the status for `coz run`. */
MUST_CHECK struct error *supervise(struct controller *controller, const char *path,
				   char *const *arguments, int *status);

#endif
