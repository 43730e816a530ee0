/* Starts commands on the controller's clock. */
#ifndef COZ_LAUNCH_H
#define COZ_LAUNCH_H

#include "lib/control/controller.h"

/* Remembers the signal state and limits that children should get, then changes
 * ours: a signal in `numbers` (ended by 0) calls `handler` and ends a poll of
 * `controller`, which may be NULL. */
void launch_prepare(const struct controller *controller, const int *numbers,
		    void (*handler)(const siginfo_t *));

/* In a child: puts back what that changed. */
void launch_restore(void);

/* For an exec that failed. */
MUST_CHECK struct error *launch_error(const char *command, int reason);
MUST_CHECK struct error *launch_program(const struct controller *controller, const char *path,
					char *const *arguments, pid_t *pid);

/* The --load command. Starts zeroed. */
struct load {
	pid_t pid; /* also its process group */
	uint64_t listening_since, quiet_since, samples;
	uint64_t ended;
};

/* Starts it once the program is up. Returns whether it has run and is over. */
bool load_tend(struct load *load, struct controller *controller);
/* Call it with every child that has been reaped. */
void load_note_exit(struct load *load, struct controller *controller, pid_t pid, int status);
/* For a caller that has no other children. */
void load_reap(struct load *load, struct controller *controller);
/* Call it before the run ends. */
void load_note_end(const struct load *load, struct controller *controller);
void load_stop(struct load *load);

/* The status that a shell would give. */
int exit_status_of(int wait_status);

#endif
