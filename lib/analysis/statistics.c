#include "lib/analysis/statistics.h"

#include "lib/base/memory.h"

#include <math.h>

static int compare_values(const void *a, const void *b)
{
	const double *first = a, *second = b;

	return ORDER(*first, *second);
}

double median(double *values, size_t count)
{
	if (count == 0)
		return NAN;
	qsort(values, count, sizeof *values, compare_values);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double robust_spread(double *values, size_t count)
{
	const double normal_consistency = 1.4826;

	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i]);
	return normal_consistency * median(values, count);
}

double tail_spread(double *values, size_t count)
{
	const double normal_limit = 1.96;

	if (count == 0)
		return NAN;
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i]);
	qsort(values, count, sizeof *values, compare_values);
	return values[(count - 1) * 19 / 20] / normal_limit;
}

/* P(|T| < t), as a finite series in the angle atan(t / sqrt(freedom)). */
static double student_within(double angle, size_t freedom)
{
	const double cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(double chance, size_t freedom)
{
	double low = 0, high = M_PI_2;

	if (freedom == 0)
		return NAN;
	if (freedom > MOST_FREEDOM)
		freedom = MOST_FREEDOM;
	for (int i = 0; i < 30; i++) {
		const double middle = (low + high) / 2;

		if (student_within(middle, freedom) < 1 - chance)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)freedom) * tan(high);
}

double student_limit_from(struct student_limits *limits, size_t freedom)
{
	double *limit = &limits->by_freedom[freedom < MOST_FREEDOM ? freedom : MOST_FREEDOM];

	if (*limit == 0)
		*limit = student_limit(limits->chance, freedom);
	return *limit;
}

struct estimate estimate_around(double value, double error, size_t freedom)
{
	static struct student_limits limits = { .chance = 0.05 };
	const double reach = student_limit_from(&limits, freedom) * error;

	return (struct estimate){ value, value - reach, value + reach };
}
