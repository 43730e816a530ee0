/* What a gain is of. A throughput has only the mean, of its time per visit. */
#ifndef COZ_METRIC_H
#define COZ_METRIC_H

#include "lib/profile/histogram.h"

enum metric { METRIC_MEAN, METRIC_P50, METRIC_P90, METRIC_P99, METRICS };

const char *metric_name(enum metric metric);
/* METRICS if there is none of that name. */
enum metric metric_named(const char *name);
/* Of a percentile: the share of the requests that are quicker. */
double metric_share(enum metric metric);
/* A percentile is NAN unless some request is above it. */
void metrics_of(const struct histogram *histogram, double latencies[METRICS]);

/* Whether a few requests decide it, so that code with little time can be all of it. */
static inline bool metric_is_tail(enum metric metric)
{
	return metric > METRIC_P50;
}

#endif
