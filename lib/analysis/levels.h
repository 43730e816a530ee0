/* Sums the trials of one subject at one speedup into one equation for the pool. */
#ifndef COZ_LEVELS_H
#define COZ_LEVELS_H

#include "lib/analysis/observe.h"
#include "lib/analysis/statistics.h"

struct effect {
	double dose; /* the time taken out, as a share of the time per visit, or of the latency */
	double gain, variance;
};

struct level {
	const struct subject *subject;
	double speedup;
	size_t count;
	bool has_pauses; /* else the program ran just as in a baseline, and the gain has no noise */
	bool has_work;	 /* it can be measured by work too; see drift.h */
	struct effect by_visits, by_work, effect;
	struct estimate raw;  /* the median of the trials' own gains, and its quartiles */
	double samples;	      /* that were selected */
	double baseline_rate; /* of its subject, just before the trials; or 0 */
};

/* By subject, then by speedup. */
typedef VECTOR(struct level) level_list;
typedef VECTOR(struct level *) level_choice;

/* It leaves `effect` to drift_settle(). */
level_list levels_of(const struct profile *profile, const struct observations *all,
		     enum point_kind kind);
/* Adds a level of the same code to the one with its speedup, or else to the list. */
void levels_merge(level_list *levels, const struct level *level);

#endif
