/* Threads that run in a profiled process but give no samples. */
#ifndef COZ_STRAYS_H
#define COZ_STRAYS_H

#include "lib/control/processes.h"

/* Starts zeroed. */
struct strays {
	size_t turn;
	uint64_t looked, next_look;
	pid_t suspect;		   /* seen running at the last look */
	uint64_t digest, attempts; /* of all that were, and how often in a row */
	pid_t example;
	const char *example_name;
	uint64_t time; /* for which they have run, roughly */
};

/* Looks at one process in turn. If that is attached, it has them adopted. */
void strays_look(struct strays *strays, const struct processes *processes, uint64_t now);
/* On attach: those that run, or also some that wait, where there will be no later chance. */
void strays_adopt(const struct processes *processes, const struct process *process,
		  bool with_waiting);

#endif
