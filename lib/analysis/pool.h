/* Pools all of one point's trials, and infers any subject's curve from its portions. */
#ifndef COZ_POOL_H
#define COZ_POOL_H

#include "lib/analysis/analysis.h"
#include "lib/analysis/worth.h"

struct pool {
	const struct strata *strata;
	bool is_of_latency;
	enum metric metric;
	double dose_per_rate;	      /* at a speedup of 1. For a latency it is not 1. */
	draws *worths;		      /* for each stratum */
	struct thread_worth *threads; /* for each kind */
	struct table together;	      /* draws, for two kinds: what it adds to speed up both */
	draws untried_together;
	draws untested_luck, sample_luck, drift_luck;
};

struct pool pool_fit(const struct analysis *analysis, level_list *levels,
		     const struct observations *all, enum point_kind kind);
void pool_clear(struct pool *pool);

/* Its points are at 25, 50, 75 and 100%, with no experiments. */
struct curve pool_predict(const struct pool *pool, const portion_list *portions);
struct estimate pool_predict_at(const struct pool *pool, const portion_list *portions,
				double speedup);
/* Moves a subject's gain towards what one of its own levels measured. */
struct estimate pool_correct(const struct pool *pool, const struct level *level,
			     struct estimate pooled);

/* The most that a speedup of 1 could save of that subject's time, given how few its samples are. */
double portions_most_rate(const struct strata *strata, const portion_list *portions);

#endif
