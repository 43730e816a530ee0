/* Charges traces to the subjects that they belong to. */
#ifndef COZ_USAGE_H
#define COZ_USAGE_H

#include "lib/analysis/traces.h"

/* Summed over the runs that count. */
struct subject_total {
	struct usage usage;
	double cpu_share, own_share; /* NAN if there are no samples */
	double rate;		/* the time that a speedup would shorten, over wall time; or 0 */
	uint64_t outside;	/* of a kind of thread: its CPU time with no frame in scope */
	uint64_t calm_duration; /* of the runs in which it was seen */
	const struct thread_kind *thread; /* the kind that has most of its time, if any has */
	uint32_t text;	   /* the hash of its source line in the last of them, or 0 */
	bool is_fixed;	   /* the user has named it for experiments */
	bool is_dormant;   /* of a kind of thread: it mostly sleeps, while others work */
	bool is_redundant; /* it is the whole program, or says what a deeper line does */
};

/* On a CPU or waiting. */
static inline uint64_t usage_time(const struct usage *usage)
{
	return usage->total + usage->total_wait;
}

static inline bool is_mostly_under_a_lock(const struct subject_total *total)
{
	return total->usage.held > total->usage.total / 2;
}

/* Its time over wall time, in baselines. */
static inline double calm_rate(const struct subject_total *total)
{
	return total->calm_duration ? (double)total->usage.calm / (double)total->calm_duration : 0;
}

void usage_add(struct usage *sum, const struct usage *usage);
void usage_add_trace(struct usage *usage, const struct trace *trace, bool is_own);

/* Adds the traces that are shown to `totals`, which has an entry for each of `count` subjects. */
void usage_add_traces(struct traces *traces, struct subject_total *totals, size_t count);

#endif
