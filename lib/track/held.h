/* Starts a command and holds it before its first instruction, without tracing it. */
#ifndef COZ_HELD_H
#define COZ_HELD_H

#include "lib/base/error.h"

#include <sys/types.h>

/* Call launch_prepare() first. SIGCONT lets it go. */
MUST_CHECK struct error *start_held(char *const *arguments, pid_t *pid);

#endif
