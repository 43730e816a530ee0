/* Cuts the measured time into strata, each of one stage and within the same tested code. All time
 * in a stratum is taken to be worth the same, so a subject is known by its portion of each. */
#ifndef COZ_STRATA_H
#define COZ_STRATA_H

#include "lib/analysis/traces.h"

enum { MOST_TESTED = 64 };

struct stratum {
	const struct stage *stage;
	uint64_t tested; /* a bit for each of the tested subjects that it lies in */
	double rate;	 /* its time over wall time, when nobody pauses */
};

struct portion {
	uint32_t stratum;
	float rate;
};

/* In the order of the strata. */
typedef VECTOR(struct portion) portion_list;

/* The rates are over wall time, when nobody pauses. */
struct stage_rate {
	double rate;	    /* of its selectable time */
	double scale;	    /* from measured time to a rate */
	double sample_rate; /* what one sample stands for */
};

struct placed_trace {
	const struct trace *trace;
	uint64_t tested;
	uint32_t stratum;
};

struct strata {
	VECTOR(struct stratum) list;	    /* by kind of thread, then by stage */
	VECTOR(struct placed_trace) traces; /* in the same order */
	VECTOR(const struct subject *) tested;
	struct stage_rate *stages; /* for each of the profile's */
	portion_list *portions[2]; /* for each aspect, and each subject */
	size_t subject_count;
};

/* `trials` has each line's and function's time under test. `calm` is the length of the baselines
 * of the rated runs, and must not be 0. */
struct strata strata_cut(const struct profile *profile, struct traces *traces, const double *trials,
			 double calm);
void strata_clear(struct strata *strata);

double trace_rate(const struct strata *strata, const struct trace *trace);

void portions_add(const struct strata *strata, portion_list *portions,
		  const struct placed_trace *placed);
/* What a speedup would shorten, in one kind of thread, or in all if that is NULL. */
double portions_rate(const struct strata *strata, const portion_list *portions,
		     const struct thread_kind *thread);

/* The kinds of thread in which most of the time is, each with its rate; or NULL. */
struct leading_threads {
	const struct thread_kind *first, *second;
	double first_rate, second_rate, rate;
};

struct leading_threads portions_threads(const struct strata *strata, const portion_list *portions);

#endif
