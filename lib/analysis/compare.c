#include "lib/analysis/compare.h"

#include "lib/analysis/percentiles.h"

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

/* Each is of baselines that follow each other. */
typedef VECTOR(struct work) batch_list;

/* `error` is relative. */
struct cost {
	double value, error;
	size_t freedom;
	bool spans_runs;
};

static void add_work(struct work *sum, struct work work)
{
	sum->time += work.time;
	sum->visits += work.visits;
}

static struct percentile percentile_in(const struct profile *profile,
				       const measured_list *baselines, enum metric metric)
{
	AUTO_FREE measurement_list group = { 0 };

	EACH (measured, baselines)
		PUSH(&group, &profile->measurements.items[measured->measurement]);
	return percentile_of(profile, &group, metric);
}

/* Neighbouring baselines share the machine's mood, so their scatter is judged in batches: whole
 * executions if there are enough. */
static batch_list gather_batches(const struct analysis *analysis, const struct point_total *total,
				 enum metric metric, bool *spans_runs)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE measured_list baselines = { 0 };
	struct table executions = { 0 };
	batch_list batches = { 0 };

	EACH (measured, &total->measured) {
		const struct experiment *experiment =
			&profile->experiments.items[measured->experiment];

		if (experiment->speedup > 0)
			continue;
		PUSH(&baselines, *measured);

		size_t *number = table_ensure(&executions, experiment->run, experiment->execution,
					      sizeof *number);

		*number = *number ?: executions.count;
	}

	const struct percentile percentile = metric == METRIC_MEAN ?
						     (struct percentile){ 0 } :
						     percentile_in(profile, &baselines, metric);

	if (metric != METRIC_MEAN && percentile.requests < percentile_fewest_requests(&percentile))
		baselines.count = 0;
	*spans_runs = executions.count >= ENOUGH_RUNS;
	while (batches.count < (*spans_runs ? executions.count : MIN(baselines.count, BATCHES)))
		PUSH(&batches, (struct work){ 0 });
	for (size_t i = 0; i < baselines.count; i++) {
		const struct experiment *experiment =
			&profile->experiments.items[baselines.items[i].experiment];
		const size_t *number =
			table_get(&executions, experiment->run, experiment->execution);

		add_work(&batches.items[*spans_runs ? *number - 1 :
						      i * batches.count / baselines.count],
			 metric == METRIC_MEAN ?
				 work_measured(profile, total->point, baselines.items[i]) :
				 percentile_work(profile, &percentile,
						 &profile->measurements
							  .items[baselines.items[i].measurement]));
	}
	table_clear(&executions, free);
	return batches;
}

static struct cost measure_cost(const struct analysis *analysis, const struct point_total *total,
				enum metric metric)
{
	bool spans_runs;
	AUTO_FREE batch_list batches = gather_batches(analysis, total, metric, &spans_runs);
	const double count = (double)batches.count;
	struct work sum = { 0 };
	double scatter = 0;

	EACH (batch, &batches)
		add_work(&sum, *batch);
	if (!(sum.time > 0 && sum.visits > 0))
		return (struct cost){ NAN, NAN, 0, false };
	EACH (batch, &batches)
		scatter += pow(batch->time / sum.time - batch->visits / sum.visits, 2);
	return (struct cost){ sum.time / sum.visits,
			      count > 1 ? sqrt(scatter * count / (count - 1)) : NAN,
			      batches.count - 1, spans_runs };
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

static uint64_t visits_in(const struct run *run, const struct point *point)
{
	EACH (entry, &run->visits)
		if ((*entry)->point == point->index)
			return (*entry)->visits;
	return 0;
}

/* Of the runs that counted the point. The caller frees them. */
static struct subject_total *totals_while_counting(const struct analysis *analysis,
						   const struct point *point, size_t count)
{
	const struct profile *profile = analysis->profile;
	struct subject_total *totals = allocate(count, sizeof *totals);
	AUTO_FREE bool *counted = allocate(profile->runs.count, sizeof *counted);

	EACH (run, &profile->runs) {
		counted[(*run)->index] =
			analysis->included[(*run)->index] && visits_in(*run, point);
		EACH (entry, &(*run)->usages)
			if (counted[(*run)->index])
				usage_add(&totals[(*entry)->subject].usage, &(*entry)->usage);
	}

	AUTO(traces_clear)
	struct traces traces =
		traces_gather(profile, counted, analysis->newest, analysis->options.focus);

	usage_add_traces(&traces, totals, count);
	return totals;
}

/* For each subject and lastly for none. The caller frees them. */
static struct dose *measure_doses(const struct analysis *analysis, const struct point_total *point)
{
	const size_t count = analysis->profile->subjects.count + 1;
	const double visits = point->visits && analysis->samples ? (double)point->visits : NAN;
	const double sample = (double)analysis->cpu / (double)analysis->samples / visits;
	struct dose *doses = allocate(count, sizeof *doses);
	AUTO_FREE struct subject_total *totals =
		totals_while_counting(analysis, point->point, count);

	for (size_t i = 0; i < count; i++) {
		doses[i].own = (double)(totals[i].usage.own + totals[i].usage.own_wait);
		doses[i].total = (double)usage_time(&totals[i].usage);
	}
	for (struct dose *dose = doses; dose < doses + count; dose++)
		*dose = (struct dose){ dose->own / visits, dose->total / visits,
				       sample * (dose->own / visits + sample) };
	return doses;
}

static struct dose dose_of(const struct analysis *analysis, const struct dose *doses,
			   const struct subject *subject)
{
	return doses[subject ? subject->index : analysis->profile->subjects.count];
}

/* Time that every request spends is no trade for time that only the slow ones do. So at a
 * percentile, a line that was there before is judged by its own curve. */
static bool stands_alone(const struct line_change *line)
{
	return line->before && (line->before->verdict == VERDICT_NO_EFFECT ||
				(line->before->metric != METRIC_MEAN && !line->match.is_edited));
}

/* Work that an edit has moved to other lines is taken off what was saved. NAN if nothing is left.
 */
static double share_really_saved(const struct point_change *change)
{
	double saved = 0, added = 0;

	EACH (line, &change->lines) {
		if (line->has_changed && line->saved > 0)
			saved += line->saved;
		else if (line->has_changed && !stands_alone(line))
			added -= line->saved;
	}
	return saved > added ? 1 - added / saved : NAN;
}

static struct estimate predict_line(const struct line_change *line, double kept)
{
	/* A slower line has its own prediction only if it is not set against faster ones. */
	const double speedup = line->speedup > 0		 ? line->speedup * kept :
			       isnan(kept) || stands_alone(line) ? line->speedup :
								   NAN;

	/* A curve says little of a line that takes over twice as long. */
	if (!line->has_changed || !line->before || !(speedup >= -1))
		return unknown;

	const struct estimate gain = curve_predict(&line->before->curve, speedup);
	const double doubt = estimate_around(0, line->speedup_error, MOST_FREEDOM).high *
			     line->before->curve.slope.value;

	return (struct estimate){ gain.value, gain.value - hypot(gain.value - gain.low, doubt),
				  gain.value + hypot(gain.high - gain.value, doubt) };
}

static void predict(struct point_change *change)
{
	const double kept = share_really_saved(change);
	double value = 0, below = 0, above = 0;
	bool has_any = false;

	EACH (line, &change->lines) {
		line->predicted = predict_line(line, kept);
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

/* How much less time a member of a set takes now, with its callees. NAN if that is unknown. */
static double speedup_of(const struct comparison *comparison, const struct point_change *change,
			 const struct subject *member, const struct dose *was,
			 const struct dose *is)
{
	EACH (line, &change->lines)
		if (line->match.before == member)
			return line->has_changed ? line->speedup : 0;
	EACH (subject, &comparison->after->profile->subjects)
		if (member->kind == SUBJECT_FUNCTION && (*subject)->kind == SUBJECT_FUNCTION &&
		    (*subject)->function == member->function && is[(*subject)->index].total > 0)
			return 1 - is[(*subject)->index].total / was[member->index].total;
	return NAN;
}

/* Changes that hold each other back gain more than the sum of their own gains. */
static void predict_together(const struct comparison *comparison, struct point_change *change,
			     const struct dose *was, const struct dose *is)
{
	EACH (set, &comparison->before->ranked[SUBJECT_SET]) {
		double least = 1, most = 0;

		EACH (member, &set->subject->members) {
			const double speedup =
				fmax(speedup_of(comparison, change, *member, was, is), 0);

			least = fmin(least, speedup);
			most = fmax(most, speedup);
		}

		const struct estimate gain = curve_predict(&set->curve, least);

		if (set->point != change->before->point || least < LEAST_SPEEDUP ||
		    isnan(gain.value) || gain.value <= change->predicted.value)
			continue;
		change->set = set->subject;
		change->predicted =
			(struct estimate){ gain.value, gain.low,
					   curve_predict(&set->curve, fmin(most, 1)).high };
	}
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
	const double mean_cost =
		measure_cost(comparison->before, change->before, METRIC_MEAN).value;
	struct table before = { 0 }, after = { 0 };
	AUTO_FREE struct dose *doses_before = measure_doses(comparison->before, change->before);
	AUTO_FREE struct dose *doses_after = measure_doses(comparison->after, change->after);

	analysis_index_results(comparison->before, change->before->point, &before);
	analysis_index_results(comparison->after, change->after->point, &after);
	EACH (match, matches) {
		const struct dose was = dose_of(comparison->before, doses_before, match->before);
		const struct dose is = dose_of(comparison->after, doses_after, match->after);
		const double whole = was.total > 0 ? was.total : NAN;
		const struct line_change line = {
			.match = *match,
			.before = table_get(&before, KEY(match->before), 0),
			.after = table_get(&after, KEY(match->after), 0),
			.saved = was.own - is.own,
			.speedup = (was.own - is.own) / whole,
			.speedup_error =
				sqrt(is.variance + was.variance * pow(is.own / whole, 2)) / whole,
			.has_changed = has_changed(was, is, match->is_edited, mean_cost),
		};

		if (line.has_changed || (line.before && result_is_advisable(line.before) &&
					 !line.before->total->is_redundant))
			PUSH(&change->lines, line);
	}
	table_clear(&before, NULL);
	table_clear(&after, NULL);
	predict(change);
	predict_together(comparison, change, doses_before, doses_after);
	SORT(&change->lines, compare_changes);
}

/* By the metric of `total`. */
static struct point_change compare_point(const struct comparison *comparison,
					 const match_list *matches, const struct point_total *total,
					 const struct point_total *partner)
{
	const struct cost was = measure_cost(comparison->before, total, total->metric),
			  is = measure_cost(comparison->after, partner, total->metric);
	struct point_change change = { total,
				       partner,
				       estimate_of(was),
				       estimate_of(is),
				       gain_between(was, is),
				       .spans_runs = was.spans_runs && is.spans_runs };

	for (enum metric metric = 0; metric < METRICS; metric++)
		change.percentiles[metric].gain = unknown;
	add_lines(comparison, matches, &change);
	return change;
}

static void add_percentile(struct comparison *comparison, const match_list *matches,
			   enum metric metric)
{
	struct analysis_options options = comparison->before->options;

	options.metric = metric;

	AUTO(analysis_clear) struct analysis before = analyse(comparison->before->profile, options);
	const struct comparison own = { &before, .after = comparison->after };

	EACH (change, &comparison->points) {
		EACH (total, &before.points) {
			if (total->point != change->before->point || total->metric != metric)
				continue;

			struct point_change found =
				compare_point(&own, matches, total, change->after);

			change->percentiles[metric] =
				(struct percentile_change){ found.cost_before, found.cost_after,
							    found.gain, found.predicted };
			CLEAR(&found.lines);
		}
	}
}

struct comparison compare(const struct analysis *before, const struct analysis *after)
{
	AUTO_FREE match_list matches = match_lines(before, after);
	struct comparison comparison = { before, .after = after };
	bool has_percentiles = false;

	EACH (total, &before->points) {
		const struct point_total *partner = match_point(before, total, after);

		if (!partner)
			continue;
		PUSH(&comparison.points, compare_point(&comparison, &matches, total, partner));
		has_percentiles |= total->metric == METRIC_MEAN && total->latencies[METRIC_P50] > 0;
	}
	for (enum metric metric = METRIC_P50; has_percentiles && metric < METRICS; metric++)
		add_percentile(&comparison, &matches, metric);
	return comparison;
}

void comparison_clear(struct comparison *comparison)
{
	EACH (change, &comparison->points)
		CLEAR(&change->lines);
	CLEAR(&comparison->points);
}
