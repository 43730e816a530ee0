/* Starts a command and holds it before its first instruction, without tracing it. */
#ifndef COZ_HELD_H
#define COZ_HELD_H

#include "lib/base/error.h"

#include <sys/types.h>

struct held {
	pid_t pid, keeper;
	int leash; /* when this is closed, also by our death, the keeper lets it go on */
};

/* Call launch_prepare() first. SIGCONT lets it go. */
MUST_CHECK struct error *start_held(char *const *arguments, struct held *held);
void held_let_go(const struct held *held);

#endif
