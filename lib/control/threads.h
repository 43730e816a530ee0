/* What the controller does for each profiled thread. */
#ifndef COZ_CONTROL_THREADS_H
#define COZ_CONTROL_THREADS_H

#include "lib/control/processes.h"
#include "lib/linux/proc.h"

struct thread {
	pid_t tid;
	int sampler; /* a perf event, or -1 */
	bool was_tried;
	bool switches_often;
	uint64_t period; /* of its sampler */
	uint64_t switches, ran_at_count;
	uint64_t ran, idle, slept; /* as last read */
	uint64_t ran_at_shift;
	uint64_t blocked, active, preempted;
	uint64_t ahead; /* active time that was reported late */
	double load;	/* its recent share of a CPU */
};

/* Set `processes` and zero the rest. */
struct threads {
	struct processes *processes;
	VECTOR(struct thread) by_slot;
	bool use_perf;
	bool spares_switches; /* by leaving threads that switch often to their timers */
	uint64_t updated;
	/* Waiting for outside work, for timers, and all time, weighted by how busy each thread is.
	 */
	double idle, slept, elapsed;
	uint64_t active, preempted;   /* having or wanting a core, and only wanting one */
	double lately_active;	      /* active time, with the older counting less */
	double lately_booked;	      /* likewise, the samples and hand-offs that booked it */
	uint64_t bookings;	      /* those, as last read */
	struct machine_times machine; /* when the counts began */
};

void threads_restart(struct threads *threads, uint64_t now);
/* The share of their working time that threads waited for cores which other programs had. */
double threads_crowding(const struct threads *threads, uint64_t sampled_cpu);
/* How long after it has run a thread books that, on average. Its wait for a core is part of this.
 */
double threads_lag(const struct threads *threads);
/* The share of the machine's working time that a hypervisor took, in the `elapsed` time. */
double threads_stolen_share(const struct threads *threads, uint64_t elapsed);

/* Gives perf events to threads that keep running. Idle time counts only while `measuring`. */
void threads_update(struct threads *threads, uint64_t now, bool is_stopped, bool measuring);
void threads_stop_sampling(struct threads *threads);

/* Advances the clock for threads that are asleep in the selected code. Returns
 * whether there are any. */
bool threads_credit_sleepers(const struct threads *threads, uint64_t now);

#endif
