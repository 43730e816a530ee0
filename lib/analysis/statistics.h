/* The few general statistics that the analysis needs. */
#ifndef COZ_STATISTICS_H
#define COZ_STATISTICS_H

#include <stddef.h>

/* A value with its 95% interval. What is unknown is NAN. */
struct estimate {
	double value, low, high;
};

/* What is unknown stays so. */
static inline double clamp(double value, double low, double high)
{
	return value < low ? low : value > high ? high : value;
}

/* These six reorder `values`, and give NAN if there are none. */
double median(double *values, size_t count);
double quantile(double *values, size_t count, double share);
/* The median, between its quartiles. */
struct estimate quartiles(double *values, size_t count);
/* The median, with its interval. */
struct estimate median_estimate(double *values, size_t count);
/* The standard deviation about 0, by the median size, so that outliers do not count. */
double robust_spread(double *values, size_t count);
/* Likewise, by the size that one in twenty exceeds, so that they do. */
double tail_spread(double *values, size_t count);

/* The t that Student's distribution exceeds in size with probability `chance`. */
double student_limit(double chance, size_t freedom);

/* From here on the distribution hardly changes. */
enum { MOST_FREEDOM = 200 };

/* Remembers the limits for one chance. Set that and zero the rest. */
struct student_limits {
	double chance;
	double by_freedom[MOST_FREEDOM + 1];
};

double student_limit_from(struct student_limits *limits, size_t freedom);

struct estimate estimate_around(double value, double error, size_t freedom);
struct estimate estimate_scaled(struct estimate estimate, double factor);

#endif
