/* Lets a percentile be treated as a mean.
 *
 * One experiment has too few requests for a percentile of its own, and an average of such would be
 * too low. So the percentile is taken of a group's requests together, and each experiment gets a
 * value for how far it pulls that. These values average to the percentile. Their scatter gives its
 * error, also where slow requests come in bursts.
 */
#ifndef COZ_PERCENTILES_H
#define COZ_PERCENTILES_H

#include "lib/analysis/observe.h"

typedef VECTOR(const struct measurement *) measurement_list;

struct percentile {
	double share, latency;
	double requests;
	double steepness;  /* of the latency over the share, as far as chance moves that */
	double burstiness; /* how many requests tell only as much as one lone request would */
};

struct percentile percentile_of(const struct profile *profile, const measurement_list *group,
				enum metric metric);
/* How many requests it needs before it means anything. */
double percentile_fewest_requests(const struct percentile *percentile);
/* One member's requests, and their value times that. */
struct work percentile_work(const struct profile *profile, const struct percentile *percentile,
			    const struct measurement *member);

/* Turns gains in the mean into gains in the percentile, and drops those with too few requests. */
void percentiles_observe(const struct profile *profile, const measurement_list *baselines,
			 struct observations *all);

#endif
