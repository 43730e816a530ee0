/* Gets the runtime into a running process, by ptrace. */
#ifndef COZ_INJECT_H
#define COZ_INJECT_H

#include "lib/control/processes.h"

/* Gives up within five seconds, with the process as it was. */
MUST_CHECK struct error *inject_runtime(struct processes *processes, const char *library,
					pid_t pid);

#endif
