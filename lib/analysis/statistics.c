#include "lib/analysis/statistics.h"

#include "lib/base/random.h"

#include <math.h>

static void swap(double *a, double *b)
{
	const double kept = *a;

	*a = *b;
	*b = kept;
}

/* The value that sorting would put at `rank`. None before it is then larger. */
static double select_rank(double *values, size_t count, size_t rank)
{
	struct random random = { count };

	for (size_t begin = 0, end = count;;) {
		const double pivot = values[begin + random_next(&random) % (end - begin)];
		size_t less = begin, more = end;

		for (size_t at = begin; at < more;) {
			if (values[at] < pivot)
				swap(&values[at++], &values[less++]);
			else if (values[at] > pivot)
				swap(&values[at], &values[--more]);
			else
				at++;
		}
		if (rank >= less && rank < more)
			return pivot;
		if (rank < less)
			end = less;
		else
			begin = more;
	}
}

double median(double *values, size_t count)
{
	if (count == 0)
		return NAN;

	const double upper = select_rank(values, count, count / 2);

	return count % 2 ? upper : (select_rank(values, count / 2, count / 2 - 1) + upper) / 2;
}

double quantile(double *values, size_t count, double share)
{
	return count ? select_rank(values, count, (size_t)lround(share * (double)(count - 1))) :
		       NAN;
}

static struct estimate median_within(double *values, size_t count, double reach)
{
	const double low = quantile(values, count, 0.5 - reach),
		     high = quantile(values, count, 0.5 + reach);

	return (struct estimate){ median(values, count), low, high };
}

struct estimate quartiles(double *values, size_t count)
{
	return median_within(values, count, 0.25);
}

/* The number of values below the true median is binomial. */
struct estimate median_estimate(double *values, size_t count)
{
	return median_within(values, count, fmin(1.1 / sqrt((double)count), 0.5));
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
	return select_rank(values, count, (count - 1) * 19 / 20) / normal_limit;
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

struct estimate estimate_scaled(struct estimate estimate, double factor)
{
	return (struct estimate){ factor * estimate.value,
				  factor * (factor < 0 ? estimate.high : estimate.low),
				  factor * (factor < 0 ? estimate.low : estimate.high) };
}
