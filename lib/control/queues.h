/* Tells whether the program's queues have settled since an experiment began.
 *
 * While a queue fills or empties, neither of its ends waits, and visits come at a rate that cannot
 * last. We cannot see queues, but we can see that a kind of thread has stopped waiting.
 */
#ifndef COZ_QUEUES_H
#define COZ_QUEUES_H

#include "lib/base/table.h"
#include "runtime/abi.h"

#include <stdbool.h>

/* Totals so far, or what they grew by. Time is virtual. */
struct traffic {
	double time, visits;
	double credited; /* the time by which selected code was sped up or slowed */
	struct kind_traffic {
		double work, waits;
		uint32_t threads; /* the most that were alive at once */
	} kinds[COZ_THREAD_KINDS];
};

/* Starts zeroed. */
struct queues {
	struct table habits_by_point;
	struct habits *habits; /* of the point whose visits are counted */
	struct traffic at_begin, at_last_look;
	double credited_at_baseline; /* as the last one ended */
	double blind_wait; /* the time spent on two stages of which neither has waited yet */
	int looks;
	bool was_calm; /* at the last one */
};

/* `point` only tells points apart. */
void queues_begin(struct queues *queues, const void *point, const struct traffic *now);
/* Each judges the time since the last look, and gives up after 40 looks. */
bool queues_settled_in_trial(struct queues *queues, const struct traffic *now);
/* For a baseline or a check, in which nothing is sped up. */
bool queues_settled_since_trial(struct queues *queues, const struct traffic *now);

/* The baseline lasted from the last look until `now`. */
void queues_note_baseline(struct queues *queues, const struct traffic *now);

void queues_clear(struct queues *queues);

#endif
