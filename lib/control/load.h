/* The --load command, which runs on the controller's clock. */
#ifndef COZ_LOAD_H
#define COZ_LOAD_H

#include "lib/control/controller.h"

/* Starts zeroed. */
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

#endif
