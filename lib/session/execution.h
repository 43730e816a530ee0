/* Plans a lone end-to-end execution by the earlier ones in the file, so that a loop
 * in the shell or in GDB does what --repeat does. */
#ifndef COZ_EXECUTION_H
#define COZ_EXECUTION_H

#include "lib/control/options.h"

/* Returns whether the first execution is a baseline. For a trial it may fix a line. */
bool execution_plan(struct options *options);

#endif
