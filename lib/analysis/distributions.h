/* How long a latency point's requests take as they are, and as trials predict them. */
#ifndef COZ_DISTRIBUTIONS_H
#define COZ_DISTRIBUTIONS_H

#include "lib/analysis/analysis.h"

/* One subject's trials at one speedup. Its own baselines lie between them, so the machine's drift
 * moves both alike. */
struct distribution {
	const struct subject *subject;
	double speedup;
	struct histogram now, predicted;
};

typedef VECTOR(struct distribution) distribution_list;

/* For the `most` lines, functions and sets whose trials had the most requests. The caller frees the
 * list. */
distribution_list distributions_of(const struct analysis *analysis, const struct point_total *total,
				   size_t most);

/* Of the requests that no trial touched. */
struct histogram undisturbed_latencies(const struct analysis *analysis, const struct point *point);

#endif
