/* Gets the runtime into a running process, and out again, by ptrace. */
#ifndef COZ_INJECT_H
#define COZ_INJECT_H

#include "lib/control/patcher.h"
#include "lib/control/processes.h"

/* Gives up within five seconds, with the process as it was. */
MUST_CHECK struct error *inject_runtime(struct processes *processes, const char *library,
					pid_t pid);

/* Writes the planned patches with every thread stopped, as only a tracer can. */
MUST_CHECK struct error *inject_patches(const struct patcher *patcher,
					const struct process *process);

/* Releases each attached process that no debugger holds. Returns the first failure. */
MUST_CHECK struct error *inject_release_all(struct processes *processes);

#endif
