/* Short calls of the runtime in an attached process, which any thread can make at any moment. */
#ifndef COZ_ERRANDS_H
#define COZ_ERRANDS_H

#include "lib/control/processes.h"

/* Starts to sample those of the threads that are the C library's. Each needs a stack for that,
 * which only it can set. */
void adopt_threads(const struct process *process, const pid_list *threads);

/* Releases each attached process that no debugger holds. Returns the first failure. */
MUST_CHECK struct error *release_processes(struct processes *processes);

#endif
