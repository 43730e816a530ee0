/* Decides where the next experiment goes. */
#ifndef COZ_CHOOSE_H
#define COZ_CHOOSE_H

#include "lib/analysis/analysis.h"
#include "lib/base/random.h"
#include "lib/control/candidates.h"

/* NULL if there is nothing to test. With `now` at 0, it need not have run lately. */
struct candidate *choose_candidate(const struct candidates *candidates, struct random *random,
				   uint64_t now);
/* In percent, above 0. */
int choose_speedup(const struct candidates *candidates, const struct candidate *candidate,
		   struct random *random);

/* Steers later choices to what the analysis leaves open. */
void choose_learn(struct candidates *candidates, const struct analysis *analysis);
/* Whether more experiments are unlikely to change what is on top. */
bool choose_is_settled(const struct candidates *candidates, const struct analysis *analysis);

#endif
