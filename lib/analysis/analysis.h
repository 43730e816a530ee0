/* What a profile says: every view is drawn from this. */
#ifndef COZ_ANALYSIS_H
#define COZ_ANALYSIS_H

#include "lib/analysis/curve.h"

/* A gain below this is not worth anybody's time. */
#define NEGLIGIBLE_GAIN 0.02
/* With more idle time than this, something outside may be setting the pace. */
#define MOST_IDLE_SHARE 0.05

enum verdict { VERDICT_UNSURE, VERDICT_HELPS, VERDICT_HURTS, VERDICT_NO_EFFECT };

struct result {
	const struct subject *subject;
	const struct point *point;
	struct curve curve;
	enum verdict verdict;
	size_t experiments;
	bool is_upper_bound;
};

/* Summed over the runs that count. */
struct subject_total {
	struct usage usage;
	double cpu_share, own_share; /* NAN if there are no samples */
	uint64_t calm_duration;	     /* of the runs in which it was seen */
};

struct point_total {
	const struct point *point;
	uint64_t visits;
	const char *place;
};

struct analysis_options {
	bool all_builds;
	bool by_function;
	uint64_t since; /* leaves out runs that started earlier, by the epoch */
};

/* Points into its profile, which must outlive it and stay as it is. */
struct analysis {
	const struct profile *profile;
	struct analysis_options options;
	bool *included; /* for each run */
	const struct run *newest;
	size_t runs, experiments;
	uint64_t duration, cpu, samples;
	double idle_share;
	/* Whether a client or a timer may set the pace, and whether probes say that it does not. */
	bool may_be_paced, responds_to_slowing;
	struct subject_total *totals; /* for each subject */
	VECTOR(struct point_total) points;
	VECTOR(struct result) results; /* best first */
	VECTOR(struct warning) warnings;
};

struct analysis analyse(const struct profile *profile, struct analysis_options options);
void analysis_clear(struct analysis *analysis);

/* Adds a warning, unless the same one is there. */
PRINTF_LIKE(3)
void analysis_warn(struct analysis *analysis, const char *code, const char *format, ...);
/* The parts of analyse(): which runs count and their sums, who sets the pace, and what to tell the
 * user. */
void analysis_add_up(struct analysis *analysis);
void analysis_judge_pace(struct analysis *analysis);
void analysis_add_warnings(struct analysis *analysis);

const char *verdict_name(enum verdict verdict);

#endif
