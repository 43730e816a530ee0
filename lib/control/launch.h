/* Starts commands on the controller's clock. */
#ifndef COZ_LAUNCH_H
#define COZ_LAUNCH_H

#include "lib/base/error.h"

#include <signal.h>

struct segment;

/* Remembers the signal state and limits that children should get, then changes
 * ours: a signal in `numbers` (ended by 0) calls `handler` and ends a wait on
 * `segment`, which may be NULL. */
void launch_prepare(const struct segment *segment, const int *numbers,
		    void (*handler)(const siginfo_t *));

/* In a child: puts back what that changed. */
void launch_restore(void);

/* The child is profiled from its next exec. */
pid_t launch_fork(const struct segment *segment);
MUST_CHECK struct error *launch_program(const struct segment *segment, const char *path,
					char *const *arguments, pid_t *pid);

#endif
