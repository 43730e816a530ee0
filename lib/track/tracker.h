/* Turns the lives of threads and processes into rows.
 *
 * A thread's ticks come from counters of its own, which a new one gets as soon as we hear of it.
 * Its totals come from the feed, which has counted it from its first instruction.
 */
#ifndef COZ_TRACKER_H
#define COZ_TRACKER_H

#include "lib/track/feed.h"
#include "lib/track/rows.h"

/* Set `plan` and `rows`, and zero the rest. */
struct tracker {
	const struct plan *plan;
	struct rows *rows;
	FILE *log; /* for -D, or NULL */
	struct feed feed;
	VECTOR(struct tracked_thread *) threads; /* in order of id */
	size_t set, dying;
	struct reading *reported; /* by all threads together, for each pic */
	uint64_t lost, next_sweep, next_update;
	bool rests; /* until `next_update`, whatever news comes */
	size_t left_at_exec;
	int refusal; /* why a living thread got no counter, or 0 */
};

MUST_CHECK struct error *tracker_open(struct tracker *tracker);
/* Counts every thread of a process from now on. */
MUST_CHECK struct error *tracker_attach(struct tracker *tracker, pid_t pid);
bool tracker_has(const struct tracker *tracker, pid_t pid);

/* Prints what has happened. Call it when `feed.wakeups` is readable, and by `next_update`. */
void tracker_update(struct tracker *tracker);
/* Likewise, and waits for the totals of threads that have ended. */
void tracker_settle(struct tracker *tracker);
/* Prints what each thread has counted since the last tick. */
void tracker_tick(struct tracker *tracker);
void tracker_next_set(struct tracker *tracker);

/* What went wrong since the last call, or NULL. */
MUST_CHECK struct error *tracker_trouble(struct tracker *tracker);
/* Stops counting in a process that its debugger has let go of, unless children are followed. */
void tracker_drop_untraced(struct tracker *tracker);
/* Stops counting, and leaves the processes as they are. */
void tracker_let_go(struct tracker *tracker);
void tracker_close(struct tracker *tracker);

#endif
