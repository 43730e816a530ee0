/* Keeps the time that the program is stopped out of the results. GDB counts its
 * stops in the segment. Any other shows as a tick without samples. */
#ifndef COZ_STOPS_H
#define COZ_STOPS_H

#include "lib/control/processes.h"

struct stops {
	bool is_stopped, by_debugger;
	bool has_run;
	pid_t thread;  /* that was last found stopped */
	long switches; /* of that thread, then */
	uint64_t announced, samples;
	uint64_t looked, began, resumed;
	uint64_t total; /* since it first ran */
};

/* `held` is a process that a debugger has stopped, or 0. */
struct stops stops_start(const struct segment *segment, pid_t held, uint64_t now);
/* Call it before each step of an experiment. */
void stops_update(struct stops *stops, const struct processes *processes, uint64_t now,
		  bool at_tick);

/* Under a debugger a thread also stops for a moment with each signal, which this is not. */
bool thread_is_at_a_stop(pid_t tid);

/* It changes whenever the thread has run and stopped again. */
long thread_switches(pid_t tid);

#endif
