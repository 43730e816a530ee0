#include "lib/analysis/metric.h"

#include "lib/base/text.h"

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
