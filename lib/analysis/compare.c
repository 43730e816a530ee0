#include "lib/analysis/compare.h"

#include <math.h>
#include <sys/param.h>

enum { BATCHES = 8, ENOUGH_RUNS = 3 };

/* The speed of a machine drifts by this much, and moves every line alike. */
#define LEAST_SPEEDUP 0.1
/* Of the time per visit. */
#define LEAST_SAVING 0.005
/* In standard errors. Many lines are looked at. */
#define SURE 3.5

static const struct estimate unknown = { NAN, NAN, NAN };

/* Baselines that follow each other. Their cost is `time` over `visits`. */
struct batch {
	double time, visits;
};

/* `error` is relative. */
struct cost {
	double value, error;
	size_t freedom;
	bool spans_runs;
};

static void add_baseline(struct batch *batch, const struct point *point,
			 const struct experiment *experiment, const struct measurement *measurement)
{
	const bool is_latency = point->kind == POINT_LATENCY;

	/* Little's law. */
	batch->time += (double)experiment->duration * (is_latency ? measurement->in_flight : 1);
	batch->visits += is_latency ? (double)(measurement->visits + measurement->departures) / 2 :
				      (double)measurement->visits;
}

/* Neighbouring baselines share the machine's mood, so their scatter is judged in batches: whole
 * runs if there are enough. */
static struct cost measure_cost(const struct analysis *analysis, const struct point_total *total)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE measured_list baselines = { 0 };
	AUTO_FREE struct batch *batches =
		allocate(MAX(profile->runs.count, BATCHES), sizeof *batches);
	AUTO_FREE size_t *batch_of_run = allocate(profile->runs.count, sizeof *batch_of_run);
	struct batch sum = { 0 };
	size_t runs = 0;
	double scatter = 0;

	EACH (measured, &total->measured) {
		const struct experiment *experiment =
			&profile->experiments.items[measured->experiment];

		if (experiment->speedup == 0) {
			PUSH(&baselines, *measured);
			batch_of_run[experiment->run] = batch_of_run[experiment->run] ?: ++runs;
		}
	}

	const size_t count = runs >= ENOUGH_RUNS ? runs : MIN(baselines.count, BATCHES);

	for (size_t i = 0; i < baselines.count; i++) {
		const struct experiment *experiment =
			&profile->experiments.items[baselines.items[i].experiment];
		const struct measurement *measurement =
			&profile->measurements.items[baselines.items[i].measurement];

		add_baseline(&batches[runs >= ENOUGH_RUNS ? batch_of_run[experiment->run] - 1 :
							    i * count / baselines.count],
			     total->point, experiment, measurement);
		add_baseline(&sum, total->point, experiment, measurement);
	}
	if (!(sum.time > 0 && sum.visits > 0))
		return (struct cost){ NAN, NAN, 0, false };
	for (size_t i = 0; i < count; i++)
		scatter += pow(batches[i].time / sum.time - batches[i].visits / sum.visits, 2);
	return (struct cost){ sum.time / sum.visits,
			      count > 1 ? sqrt(scatter * (double)count / (double)(count - 1)) : NAN,
			      count - 1, runs >= ENOUGH_RUNS };
}

static struct estimate estimate_of(struct cost cost)
{
	const struct estimate logarithm =
		estimate_around(log(cost.value), cost.error, cost.freedom);

	return (struct estimate){ cost.value, exp(logarithm.low), exp(logarithm.high) };
}

static struct estimate gain_between(struct cost before, struct cost after)
{
	const double first = pow(before.error, 2), second = pow(after.error, 2);
	/* Welch's. */
	const double freedom = pow(first + second, 2) / (first * first / (double)before.freedom +
							 second * second / (double)after.freedom);
	const struct estimate ratio = estimate_of(
		(struct cost){ after.value / before.value, sqrt(first + second),
			       freedom >= 1 ? (size_t)fmin(freedom, MOST_FREEDOM) : 1, false });

	return (struct estimate){ 1 - ratio.value, 1 - ratio.high, 1 - ratio.low };
}

/* A line's time for each visit. */
struct dose {
	double own, total, variance;
};

static struct dose dose_of(const struct analysis *analysis, const struct subject *subject,
			   const struct point_total *point)
{
	const struct usage usage =
		subject ? analysis->totals[subject->index].usage : (struct usage){ 0 };
	const double visits = point->visits && analysis->samples ? (double)point->visits : NAN;
	const double sample = (double)analysis->cpu / (double)analysis->samples / visits;
	const double own = (double)(usage.own + usage.own_wait) / visits;

	return (struct dose){ own, (double)(usage.total + usage.total_wait) / visits,
			      sample * (own + sample) };
}

static struct table index_results(const struct analysis *analysis, const struct point *point)
{
	struct table results = { 0 };

	EACH (result, &analysis->results)
		if (result->point == point)
			table_set(&results, KEY(result->subject), 0, result);
	return results;
}

/* Work that an edit has put on new lines is taken off what the changed ones saved. */
static double share_really_saved(const struct comparison *comparison,
				 const struct point_change *change)
{
	double saved = 0, added = 0;

	EACH (line, &change->lines) {
		const double before =
			dose_of(comparison->before, line->match.before, change->before).own;
		const double after =
			dose_of(comparison->after, line->match.after, change->after).own;

		if (line->has_changed) {
			saved += fmax(before - after, 0);
			added += line->match.before ? 0 : after;
		}
	}
	return saved > 0 ? 1 - added / saved : 1;
}

static void predict(const struct comparison *comparison, struct point_change *change)
{
	const double kept = share_really_saved(comparison, change);
	double value = 0, below = 0, above = 0;
	bool has_any = false;

	EACH (line, &change->lines) {
		if (!line->has_changed || !line->before || isnan(line->speedup))
			continue;
		line->predicted = curve_predict(&line->before->curve,
						line->speedup * (line->speedup > 0 ? kept : 1));
		if (isnan(line->predicted.value))
			continue;
		has_any = true;
		value += line->predicted.value;
		below = hypot(below, line->predicted.value - line->predicted.low);
		above = hypot(above, line->predicted.high - line->predicted.value);
	}
	change->predicted =
		has_any ? (struct estimate){ value, value - below, value + above } : unknown;
}

static double weight_of(const struct line_change *line)
{
	if (line->has_changed)
		return 1 + fmax(fabs(line->predicted.value), 0);
	return line->before->curve.half.low;
}

static int compare_changes(const void *a, const void *b)
{
	return ORDER(weight_of(b), weight_of(a));
}

static bool has_changed(struct dose was, struct dose is, bool is_edited, double cost)
{
	const double difference = fabs(was.own - is.own);

	return difference > SURE * sqrt(was.variance + is.variance) &&
	       !(difference < LEAST_SAVING * cost) &&
	       (is_edited || difference >= LEAST_SPEEDUP * was.own);
}

static void add_lines(const struct comparison *comparison, const match_list *matches,
		      struct point_change *change)
{
	struct table before = index_results(comparison->before, change->before->point);
	struct table after = index_results(comparison->after, change->after->point);

	EACH (match, matches) {
		const struct dose was = dose_of(comparison->before, match->before, change->before);
		const struct dose is = dose_of(comparison->after, match->after, change->after);
		const struct line_change line = {
			*match,
			table_get(&before, KEY(match->before), 0),
			table_get(&after, KEY(match->after), 0),
			was.total > 0 ? (was.own - is.own) / was.total : NAN,
			has_changed(was, is, match->is_edited, change->cost_before.value),
			unknown
		};

		if (line.has_changed || (line.before && line.before->verdict == VERDICT_HELPS))
			PUSH(&change->lines, line);
	}
	table_clear(&before, NULL);
	table_clear(&after, NULL);
	predict(comparison, change);
	SORT(&change->lines, compare_changes);
}

struct comparison compare(const struct analysis *before, const struct analysis *after)
{
	AUTO_FREE match_list matches = match_lines(before, after);
	struct comparison comparison = { before, .after = after };

	EACH (total, &before->points) {
		const struct point_total *partner = match_point(before, total, after);

		if (!partner)
			continue;

		const struct cost was = measure_cost(before, total),
				  is = measure_cost(after, partner);

		add_lines(&comparison, &matches,
			  PUSH(&comparison.points,
			       (struct point_change){ total, partner, estimate_of(was),
						      estimate_of(is), gain_between(was, is),
						      .spans_runs =
							      was.spans_runs && is.spans_runs }));
	}
	return comparison;
}

void comparison_clear(struct comparison *comparison)
{
	EACH (change, &comparison->points)
		CLEAR(&change->lines);
	CLEAR(&comparison->points);
}
