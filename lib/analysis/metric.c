#include "lib/analysis/metric.h"

#include "lib/base/text.h"

#include <math.h>

static const char *const names[] = { "mean", "p50", "p90", "p99", NULL };

const char *metric_name(enum metric metric)
{
	return names[metric];
}

enum metric metric_named(const char *name)
{
	return find_word(names, name);
}

double metric_share(enum metric metric)
{
	static const double shares[METRICS] = { 0, 0.5, 0.9, 0.99 };

	return shares[metric];
}

void metrics_of(const struct histogram *histogram, double latencies[METRICS])
{
	latencies[METRIC_MEAN] = histogram_mean(histogram);
	for (enum metric metric = METRIC_P50; metric < METRICS; metric++)
		latencies[metric] = (double)histogram->total * (1 - metric_share(metric)) >= 1 ?
					    histogram_quantile(histogram, metric_share(metric)) :
					    NAN;
}
