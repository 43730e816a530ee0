/* Fits what time is worth in one kind of thread: the gain for each unit of dose.
 *
 * A stratum's worth is the thread's, plus a deviation for its stage, plus one for each tested
 * subject that it lies in. Most deviations are small. One that the trials demand is let grow,
 * which splits the stage. What remains unknown is handed on as draws: each is one whole answer
 * that fits the trials. docs/internals.md has a worked example. */
#ifndef COZ_WORTH_H
#define COZ_WORTH_H

#include "lib/analysis/levels.h"
#include "lib/analysis/shape.h"
#include "lib/analysis/strata.h"
#include "lib/base/random.h"

/* They come in mirrored pairs, so their mean is exact and their spread good to 9%. */
enum { DRAWS = 128 };

typedef float draws[DRAWS];

/* A level whose dose fell mostly in this kind of thread. */
struct equation {
	const struct level *level;
	const portion_list *portions; /* of its subject, in any kind of thread */
	double dose_per_rate;
	double variance;
};

typedef VECTOR(struct equation) equation_list;

struct thread_worth {
	const struct thread_kind *thread;
	size_t first_stratum, stratum_count;
	bool is_dormant;
	double rate, tested_rates[MOST_TESTED];
	double breadth;	    /* how many such threads work side by side; at least 1 */
	double ceiling;	    /* of its worth, as far as one can tell beforehand */
	bool may_hold_up;   /* many requests at once, so a small part of its time may have all the
			       gain */
	double drift_error; /* of all its worths; see drift.h */
	double unevenness;  /* how far the worth of untested code may stray from its stage's */
	bool has_pauses;
	struct shape shapes[DRAWS];
};

/* `worth` must be set as far as `drift_error`. Fills in the rest, and its strata's part of
 * `worths`. */
void worth_fit(struct thread_worth *worth, const struct strata *strata,
	       const equation_list *equations, draws *worths);

/* Standard normal values, with exactly that mean and variance. */
void draw_normal(struct random *random, draws values);

#endif
