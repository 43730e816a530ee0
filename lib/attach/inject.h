/* Gets the runtime into a running process, and out again, by ptrace. */
#ifndef COZ_INJECT_H
#define COZ_INJECT_H

#include "lib/control/controller.h"

/* Gives up within five seconds, with the process as it was. */
MUST_CHECK struct error *inject_runtime(struct controller *controller, pid_t pid);

/* Writes the planned patches with every thread stopped, as only a tracer can. */
MUST_CHECK struct error *inject_patches(struct controller *controller, pid_t pid);

/* Releases each attached process that no debugger holds. Returns the first failure. */
MUST_CHECK struct error *inject_release_all(struct controller *controller);

#endif
