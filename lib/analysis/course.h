/* The runs that count, one after another, in periods that are long enough to draw. */
#ifndef COZ_COURSE_H
#define COZ_COURSE_H

#include "lib/analysis/analysis.h"

/* Each is NAN where too little was seen outside trials. */
struct period_point {
	double rate; /* of visits, in a second */
	double latencies[METRICS];
};

/* How many of a kind's threads were at each activity, on average. In a period that is all trials,
 * only the waits count. */
typedef double thread_counts[ACTIVITIES];

struct period {
	uint64_t begin, end;
	bool starts_run, is_warm_up;
	struct period_point *points; /* for each of the profile's */
	thread_counts *threads;	     /* likewise; NULL if nothing was sampled */
};

typedef VECTOR(struct period) period_list;

/* Empty if the profile has no slices. */
period_list course_of(const struct analysis *analysis);
void course_clear(period_list *course);

#endif
