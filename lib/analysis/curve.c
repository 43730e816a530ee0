#include "lib/analysis/curve.h"

#include <math.h>

/* In standard deviations. */
#define OUTLIER 3.0
/* How much scatter a knee must explain, in variances: about the 1% level. */
#define KNEE_EVIDENCE 7.0
/* A knee that is too doubtful to announce still predicts better than none. Akaike's limit. */
#define KNEE_HINT 2.0
#define WITHIN_95 3.84

/* The expected noise counts as this many degrees of freedom. */
enum { NOISE_WEIGHT = 2 };
/* A speedup with this many experiments speaks for itself, whatever the fit says. */
enum { SELF_STANDING = 6 };
enum { KNEES = 20 };

/* The observations at one speedup. */
struct level {
	double speedup, mean, scatter;
	size_t count;
	struct estimate raw;
};

/* gain = slope * min(speedup, knee) */
struct line {
	double knee, slope, scatter, leverage;
};

struct fitting {
	VECTOR(struct level) levels;
	struct error_model model;
	size_t count;
	struct line by_knee[KNEES + 1]; /* from 1 */
	struct line straight, closest;
};

static int compare_speedups(const void *a, const void *b)
{
	const struct observation *first = a, *second = b;

	return ORDER(first->speedup, second->speedup);
}

static size_t level_size(const struct observation *from, const struct observation *end)
{
	size_t count = 0;

	while (from + count < end && round(100 * from[count].speedup) == round(100 * from->speedup))
		count++;
	return count;
}

/* What each observation should be near, by medians alone. */
static void find_centres(const struct observation *all, size_t count, double *centres)
{
	AUTO_FREE double *values = allocate(count, sizeof *values);

	for (size_t i = 0; i < count; i++)
		values[i] = all[i].gain / all[i].speedup;

	const double slope = median(values, count);

	for (size_t at = 0, size; at < count; at += size) {
		size = level_size(all + at, all + count);
		for (size_t i = 0; i < size; i++)
			values[i] = all[at + i].gain;

		const double centre = size >= 4 ? median(values, size) : slope * all[at].speedup;

		for (size_t i = 0; i < size; i++)
			centres[at + i] = centre;
	}
}

/* Returns the share of the observations that it left alone. */
static double pull_in_outliers(struct observation *all, size_t count, double noise)
{
	AUTO_FREE double *centres = allocate(count, sizeof *centres);
	AUTO_FREE double *misses = allocate(count, sizeof *misses);
	size_t kept = 0;

	if (count < FEWEST_FOR_OUTLIERS)
		return 1;
	find_centres(all, count, centres);
	for (size_t i = 0; i < count; i++)
		misses[i] = all[i].gain - centres[i];

	/* A spread judged from few values is often too small. */
	const double reach =
		OUTLIER * (1 + 4 / (double)count) * fmax(robust_spread(misses, count), noise);

	for (size_t i = 0; i < count; i++) {
		kept += fabs(all[i].gain - centres[i]) <= reach;
		all[i].gain = fmin(fmax(all[i].gain, centres[i] - reach), centres[i] + reach);
	}
	return fmax((double)kept / (double)count, 0.5);
}

static struct estimate raw_quartiles(const struct observation *all, size_t count)
{
	AUTO_FREE double *gains = allocate(count, sizeof *gains);

	for (size_t i = 0; i < count; i++)
		gains[i] = all[i].raw_gain;
	return quartiles(gains, count);
}

static void gather_levels(struct fitting *fitting, const struct observation *all, size_t count)
{
	for (size_t at = 0; at < count;) {
		struct level level = { all[at].speedup,
				       .count = level_size(all + at, all + count) };

		for (size_t i = 0; i < level.count; i++)
			level.mean += all[at + i].gain / (double)level.count;
		for (size_t i = 0; i < level.count; i++)
			level.scatter += pow(all[at + i].gain - level.mean, 2);
		level.raw = raw_quartiles(all + at, level.count);
		at += level.count;
		PUSH(&fitting->levels, level);
	}
}

static struct line fit_line(const struct fitting *fitting, double knee)
{
	struct line line = { .knee = knee };

	EACH (level, &fitting->levels) {
		line.slope += (double)level->count * fmin(level->speedup, knee) * level->mean;
		line.leverage += (double)level->count * pow(fmin(level->speedup, knee), 2);
	}
	line.slope /= line.leverage;
	EACH (level, &fitting->levels)
		line.scatter +=
			level->scatter +
			(double)level->count *
				pow(level->mean - line.slope * fmin(level->speedup, knee), 2);
	return line;
}

/* Adds the expected noise to `*freedom`. */
static double variance_of(const struct fitting *fitting, double scatter, size_t *freedom)
{
	if (!isnan(fitting->model.noise)) {
		scatter += NOISE_WEIGHT * pow(fitting->model.noise, 2);
		*freedom += NOISE_WEIGHT;
	}
	return *freedom ? fitting->model.inflation * scatter / (double)*freedom +
				  fitting->model.shared :
			  NAN;
}

static double error_of(const struct fitting *fitting, double value, double variance)
{
	return sqrt(variance + pow(value * fitting->model.scale_error, 2));
}

/* A knee below the smallest speedup fits as well as one at it, so none is tried. */
static void fit_each_knee(struct fitting *fitting, double least_speedup)
{
	for (int step = 1; step <= KNEES; step++)
		fitting->by_knee[step] =
			fit_line(fitting, fmax((double)step / KNEES, least_speedup));
}

static bool could_show_knee(const struct fitting *fitting)
{
	return fitting->levels.count >= 3 && fitting->count >= 5;
}

static struct line find_closest(const struct fitting *fitting)
{
	struct line best = fitting->straight;

	for (int step = KNEES - 2; step > 0; step--) {
		const struct line line = fitting->by_knee[step];

		if (line.slope > 0 && line.scatter < best.scatter)
			best = line;
	}
	return best;
}

static struct line choose_line(const struct fitting *fitting, double evidence)
{
	const struct line straight = fitting->straight, closest = fitting->closest;
	size_t freedom = fitting->count - 2;

	if (!could_show_knee(fitting))
		return straight;

	const double variance = variance_of(fitting, closest.scatter, &freedom);

	return straight.scatter - closest.scatter > evidence * variance ? closest : straight;
}

/* The gain at `speedup`, or the slope if that is 0, over every knee that fits. */
static struct estimate predict(const struct fitting *fitting, struct line best, double variance,
			       size_t freedom, double speedup)
{
	/* A straight line's slope is its own, but its gains may hide a knee. */
	const bool tries_knees = best.knee < 1 || (speedup > 0 && could_show_knee(fitting));
	struct estimate result = { NAN, NAN, NAN };

	for (int step = 0; step <= (tries_knees ? KNEES : 0); step++) {
		const struct line line = step ? fitting->by_knee[step] : best;
		const double reach = speedup > 0 ? fmin(speedup, line.knee) : 1;
		const double value = line.slope * reach;
		/* A worse knee has used up part of the allowance. */
		const double left =
			1 - fmax(line.scatter - best.scatter, 0) / (WITHIN_95 * variance);

		if (step && !(left > 0))
			continue;

		const struct estimate estimate = estimate_around(
			value,
			error_of(fitting, value,
				 (step ? left : 1) * reach * reach * variance / line.leverage),
			freedom);

		result = (struct estimate){ step ? result.value : value,
					    fmin(result.low, estimate.low),
					    fmax(result.high, estimate.high) };
	}
	return result;
}

static struct curve_point measure_level(const struct fitting *fitting, const struct level *level,
					double variance, size_t freedom)
{
	if (level->count >= SELF_STANDING) {
		freedom = level->count - 1;
		variance = variance_of(fitting, level->scatter, &freedom);
	}
	return (struct curve_point){ level->speedup,
				     estimate_around(level->mean,
						     error_of(fitting, level->mean,
							      variance / (double)level->count),
						     freedom),
				     level->count, level->raw };
}

static struct estimate at_most_all(struct estimate gain)
{
	return (struct estimate){ gain.value > 1 ? 1 : gain.value, gain.low > 1 ? 1 : gain.low,
				  gain.high > 1 ? 1 : gain.high };
}

static size_t freedom_of(const struct fitting *fitting, struct line line)
{
	return fitting->count - 1 - (line.knee < 1);
}

static void predict_gains(const struct fitting *fitting, struct curve *curve)
{
	const struct line line = choose_line(fitting, KNEE_HINT);
	size_t freedom = freedom_of(fitting, line);
	const double variance = variance_of(fitting, line.scatter, &freedom);

	curve->half = predict(fitting, line, variance, freedom, 0.5);
	curve->whole = predict(fitting, line, variance, freedom, 1);
}

struct curve curve_fit(struct observation *observations, size_t count, struct error_model model)
{
	AUTO_FREE struct fitting fitting = { .model = model, .count = count };

	qsort(observations, count, sizeof *observations, compare_speedups);
	if (!model.is_skewed)
		fitting.model.inflation /=
			pow(pull_in_outliers(observations, count, model.noise), 2);
	gather_levels(&fitting, observations, count);
	fit_each_knee(&fitting, observations[0].speedup);
	fitting.straight = fit_line(&fitting, 1);
	fitting.closest = find_closest(&fitting);

	const struct line line = choose_line(&fitting, KNEE_EVIDENCE);
	struct curve curve = { .knee = line.knee < 1 ? line.knee : NAN,
			       .freedom = freedom_of(&fitting, line) };
	const double variance = variance_of(&fitting, line.scatter, &curve.freedom);

	curve.slope = predict(&fitting, line, variance, curve.freedom, 0);
	predict_gains(&fitting, &curve);
	EACH (level, &fitting.levels) {
		const struct curve_point *point = PUSH(
			&curve.points, measure_level(&fitting, level, variance, curve.freedom));

		/* Where the fit and the measurement disagree, the fit has the wrong shape. */
		if (fabs(level->speedup - 0.5) < 0.005 && level->count >= SELF_STANDING &&
		    (curve.half.value < point->gain.low || curve.half.value > point->gain.high))
			curve.half = point->gain;
	}
	curve.half = at_most_all(curve.half);
	curve.whole = at_most_all(curve.whole);
	return curve;
}

struct estimate curve_predict(const struct curve *curve, double speedup)
{
	const struct estimate rising = estimate_scaled(curve->slope, speedup), half = curve->half,
			      whole = curve->whole;
	const double past_half = fmax(2 * speedup - 1, 0);
	const struct estimate between = { half.value + past_half * (whole.value - half.value),
					  half.low + past_half * (whole.low - half.low),
					  half.high + past_half * (whole.high - half.high) };

	if (!isnan(curve->knee)) {
		const struct estimate top = speedup > 0.5 && curve->knee > 0.5 ? whole : between;

		return (struct estimate){ fmin(rising.value, top.value), fmin(rising.low, top.low),
					  fmin(rising.high, top.high) };
	}
	return speedup <= 0.5 ? estimate_scaled(half, 2 * speedup) : between;
}
