/* What really changed between two profiles, and what the first predicted for that change. */
#ifndef COZ_COMPARE_H
#define COZ_COMPARE_H

#include "lib/analysis/match.h"

struct line_change {
	struct line_match match;
	const struct result *before, *after; /* either may be NULL */
	double saved;			     /* of its own time per visit */
	double speedup, speedup_error;	     /* that as a share of its time; NAN if it is unknown */
	bool has_changed;		     /* by more than chance would explain */
	struct estimate predicted;	     /* for that speedup */
};

struct percentile_change {
	struct estimate before, after, gain, predicted;
};

struct point_change {
	const struct point_total *before, *after;
	struct estimate cost_before, cost_after; /* time per visit, or latency */
	struct estimate gain, predicted;
	const struct subject *set; /* of BEFORE, if the prediction is for its members together */
	/* Of a latency's mean; else, or with too few requests, `gain` is unknown. */
	struct percentile_change percentiles[METRICS];
	bool spans_runs; /* the intervals cover how one run differs from the next */
	VECTOR(struct line_change)
	lines; /* those that changed or were sure to help, most telling first */
};

struct comparison {
	const struct analysis *before, *after;
	VECTOR(struct point_change) points;
};

struct comparison compare(const struct analysis *before, const struct analysis *after);
void comparison_clear(struct comparison *comparison);

#endif
