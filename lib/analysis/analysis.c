/* Puts the parts of an analysis together. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/checks.h"

#include <math.h>

/* Pooled gains lean on each other, so however many they are, few can look good by chance. */
#define POOLED_CHANCE 0.01
/* Where work changes hands this often, pausing errs by up to this share of the time taken out. */
#define FINE_GRAIN_HANDOFFS_PER_SECOND 2000
#define FINE_GRAIN_ERROR 0.12
/* The same where GDB stops the program for each of many new threads, or our taps are costly. */
#define SLOWED_ERROR 0.3
/* The same if all of a visit's time were outside joined programs, where no dilation reaches. */
#define OUTSIDE_ERROR 0.25

/* Trials speak for untested code only if they were free to go anywhere, or a view asks for what
 * no trial selected. */
static bool should_pool(const struct analysis *analysis)
{
	bool is_wanted =
		analysis->options.by > SUBJECT_FUNCTION || focus_narrows(analysis->options.focus);

	EACH (run, &analysis->profile->runs)
		is_wanted |= analysis->included[(*run)->index] && (*run)->has_searched;
	return is_wanted && analysis->traces->list.count && analysis->rated_calm;
}

static void cut_strata(struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE double *trials = allocate(analysis->subject_count, sizeof *trials);

	EACH (experiment, &profile->experiments) {
		const struct subject *code = profile->subjects.items[experiment->subject]->code;

		if (code && analysis->included[experiment->run])
			trials[code->index] += (double)experiment->credited;
	}
	analysis->strata =
		strata_cut(profile, analysis->traces, trials, (double)analysis->rated_calm);
	for (size_t i = 0; i < analysis->subject_count; i++)
		analysis->totals[i].rate = portions_rate(
			&analysis->strata, &analysis->strata.portions[AS_SHOWN][i], NULL);
	if (!analysis->options.with_stacks)
		return;
	analysis->paths = call_tree_grow(analysis);
	EACH (path, &analysis->paths) {
		(*path)->total.rate = portions_rate(&analysis->strata, &(*path)->portions, NULL);
		analysis_set_shares(analysis, &(*path)->total);
	}
}

static double rate_of(const struct result *result)
{
	return result->total->rate > 0 ? result->total->rate : calm_rate(result->total);
}

/* The share of a visit's time that pauses take out, for each unit of speedup. Threads that run side
 * by side earn their credit at once. */
static double paused_share(const struct analysis *analysis, const struct result *result)
{
	enum { CORES_MEASURED_ON = 2 };
	const double rate = rate_of(result);
	const double cores = (double)analysis->cpu / fmax((double)analysis->sampled_duration, 1);

	return fmin(fmin(rate, 1),
		    fmax(rate * CORES_MEASURED_ON / cores, 2 * fabs(result->curve.half.value)));
}

/* A slope above the subject's own time comes from less contention, which pauses show in part. At a
 * lock it is a third, since a really faster holder wakes its sleeper sooner, and so more cheaply.
 */
static double excess_slope(const struct result *result)
{
	if (result->point->kind != POINT_THROUGHPUT || !(rate_of(result) > 0))
		return 0;
	return (is_mostly_under_a_lock(result->total) ? 2 : 1) *
	       clamp(2 * result->curve.half.value - rate_of(result), 0, FINE_GRAIN_ERROR);
}

bool analysis_is_fine_grained(const struct analysis *analysis)
{
	return analysis->handoff_rate * 1e9 > FINE_GRAIN_HANDOFFS_PER_SECOND;
}

static double method_error(const struct analysis *analysis, const struct result *result)
{
	const bool is_fine = analysis_is_fine_grained(analysis);
	const double stolen =
		analysis->stolen_share > MOST_STOLEN_SHARE ? analysis->stolen_share : 0;
	const double disturbed = hypot(hypot(stolen, SLOWED_ERROR * analysis->slowed_share),
				       OUTSIDE_ERROR * analysis->outside_share);

	return hypot(hypot(is_fine ? FINE_GRAIN_ERROR : 0, disturbed) *
			     paused_share(analysis, result),
		     is_fine ? excess_slope(result) : 0);
}

static void judge(struct analysis *analysis, const struct point_total *total, result_list *results)
{
	const struct point *point = total->point;
	struct student_limits pooled = { .chance = POOLED_CHANCE }, measured = { 0 };
	size_t count = 0;

	EACH (result, results)
		count += result->point == point && !result->is_pooled;
	/* Any of them could have looked good by chance. */
	measured.chance = 0.05 / fmax((double)count, 1);
	EACH (result, results) {
		if (result->point != point)
			continue;
		result->metric = total->metric;
		result->is_upper_bound = point->kind == POINT_THROUGHPUT && analysis->may_be_paced;
		if (method_error(analysis, result) > 0)
			result_allow_for(result, method_error(analysis, result));
		result_judge(result, result->is_pooled ? &pooled : &measured,
			     !result->is_upper_bound || analysis->responds_to_slowing);
		if (analysis->is_unreliable)
			result_withhold(result);
	}
}

static size_t count_results(const struct analysis *analysis)
{
	size_t count = 0;

	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
		count += analysis->ranked[kind].count;
	return count;
}

/* `mean` is NULL unless the point is measured by a percentile, and has been checked. */
static void add_results(struct analysis *analysis, struct point_total *total,
			const struct analysis *mean)
{
	AUTO_FREE struct observations all =
		observe(analysis->profile, total->point, &total->measured, total->metric);
	const size_t earlier = count_results(analysis);

	if (analysis->is_pooled)
		analysis_infer(analysis, total, &all);
	analysis_measure(analysis, total->point, &all);
	total->fewest_requests = count_results(analysis) > earlier ? 0 : all.fewest_requests;
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
		judge(analysis, total, &analysis->ranked[kind]);
	if (total->metric == METRIC_MEAN)
		analysis_apply_checks(analysis, total->point);
	else if (mean)
		analysis_inherit_checks(analysis, mean, total->point);
}

static bool has_subjects(const struct analysis *analysis, enum subject_kind kind)
{
	const struct profile *profile = analysis->profile;

	EACH (experiment, &profile->experiments)
		if (analysis->included[experiment->run] &&
		    profile->subjects.items[experiment->subject]->kind == kind)
			return true;
	return analysis->ranked[kind].count;
}

/* Without debug info, or with only functions fixed, there are no lines to rank; and a search may
 * test functions alone. */
static enum subject_kind choose_ranking(const struct analysis *analysis)
{
	if (analysis->options.by > SUBJECT_FUNCTION || has_subjects(analysis, SUBJECT_LINE) ||
	    !has_subjects(analysis, SUBJECT_FUNCTION))
		return analysis->options.by;
	return SUBJECT_FUNCTION;
}

static int compare_listed(const void *a, const void *b)
{
	return compare_results(*(const struct result *const *)a, *(const struct result *const *)b);
}

/* A set that the user has fixed ranks among lines and functions. One that the search has tried is
 * shown only as a plan. */
static void list_results(struct analysis *analysis)
{
	const enum subject_kind by = analysis->options.by;

	EACH (result, &analysis->ranked[by])
		PUSH(&analysis->results, result);
	EACH (set, &analysis->ranked[SUBJECT_SET])
		if (set->total->is_fixed && by <= SUBJECT_FUNCTION)
			PUSH(&analysis->results, set);
	if (analysis->results.count > analysis->ranked[by].count)
		SORT(&analysis->results, compare_listed);
}

static struct analysis analyse_beside(const struct profile *profile,
				      struct analysis_options options, const struct analysis *mean)
{
	static const struct focus no_focus;
	struct analysis analysis = { .profile = profile,
				     .options = options,
				     .subject_count = profile->subjects.count };

	analysis.options.focus = options.focus ?: &no_focus;
	analysis.options.with_stacks |= options.by == SUBJECT_PATH;
	analysis_add_up(&analysis);
	analysis_judge_pace(&analysis);
	analysis_index_names(&analysis);
	analysis.is_pooled = should_pool(&analysis);
	if (analysis.options.with_stacks) {
		analysis.pieces = pieces_of(&analysis);
		analysis.stacks = call_stacks_gather(&analysis);
	}
	if (analysis.is_pooled)
		cut_strata(&analysis);
	EACH (total, &analysis.points)
		add_results(&analysis, total, mean);
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
		SORT(&analysis.ranked[kind], compare_results);
	analysis.options.by = choose_ranking(&analysis);
	list_results(&analysis);
	EACH (total, &analysis.points) {
		total->outline = outline_draw(&analysis, total->point);
		total->plan = plan_choose(&analysis, total->point, &total->outline);
	}
	analysis_add_warnings(&analysis);
	return analysis;
}

static void add_tail(struct analysis *analysis)
{
	struct analysis_options options = analysis->options;
	bool has_any = false;

	EACH (total, &analysis->points)
		has_any |= total->latencies[METRIC_P99] > 0;
	if (!has_any)
		return;
	options.metric = METRIC_P99;
	analysis->tail = NEW(struct analysis);
	*analysis->tail = analyse_beside(analysis->profile, options, analysis);
}

static bool has_checks(const struct profile *profile)
{
	EACH (run, &profile->runs)
		if ((*run)->checks.count)
			return true;
	return false;
}

struct analysis analyse(const struct profile *profile, struct analysis_options options)
{
	struct analysis_options for_mean = options;

	if (options.metric != METRIC_MEAN && !has_checks(profile))
		return analyse_beside(profile, options, NULL);
	for_mean.metric = METRIC_MEAN;

	struct analysis mean = analyse_beside(profile, for_mean, NULL);

	if (options.metric == METRIC_MEAN) {
		if (options.with_tail)
			add_tail(&mean);
		return mean;
	}

	const struct analysis percentile = analyse_beside(profile, options, &mean);

	analysis_clear(&mean);
	return percentile;
}

void point_total_clear(struct point_total *total)
{
	CLEAR(&total->measured);
	free(total->worths);
	outline_clear(&total->outline);
}

void analysis_clear(struct analysis *analysis)
{
	if (analysis->tail)
		analysis_clear(analysis->tail);
	free(analysis->tail);
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++) {
		EACH (result, &analysis->ranked[kind])
			CLEAR(&result->curve.points);
		CLEAR(&analysis->ranked[kind]);
	}
	CLEAR(&analysis->results);
	EACH (total, &analysis->points)
		point_total_clear(total);
	CLEAR(&analysis->points);
	CLEAR(&analysis->binaries);
	CLEAR(&analysis->services);
	call_tree_clear(&analysis->paths);
	call_stacks_clear(&analysis->stacks);
	CLEAR(&analysis->pieces);
	strata_clear(&analysis->strata);
	traces_clear(analysis->traces);
	table_clear(&analysis->sources, NULL);
	table_clear(&analysis->files_by_base, free_vector);
	table_clear(&analysis->warned, NULL);
	CLEAR(&analysis->warnings);
	free(analysis->traces);
	free(analysis->threads);
	free(analysis->included);
	free(analysis->totals);
	*analysis = (struct analysis){ 0 };
}

void analysis_index_results(const struct analysis *analysis, const struct point *point,
			    struct table *results)
{
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++)
		EACH (result, &analysis->ranked[kind])
			if (result->point == point)
				table_set(results, KEY(result->subject), 0, result);
}

const struct result *analysis_best(const struct analysis *analysis, const struct point *point)
{
	const struct result *best = NULL;

	EACH (total, &analysis->points) {
		const struct result *own =
			!point || total->point == point ? total->outline.best : NULL;

		if (own && (!best || own->curve.half.low > best->curve.half.low))
			best = own;
	}
	EACH (result, &analysis->results)
		if (!best && !analysis->is_pooled && (!point || (*result)->point == point) &&
		    (*result)->verdict == VERDICT_HELPS)
			best = *result;
	return best;
}

const struct point_total *analysis_leading_point(const struct analysis *analysis)
{
	const struct result *best = analysis_best(analysis, NULL);

	EACH (total, &analysis->points)
		if (!best || total->point == best->point)
			return total;
	return NULL;
}

const struct result *analysis_tail_cause(const struct analysis *analysis, const struct point *point)
{
	const struct result *usual = analysis_best(analysis, point);
	const struct result *cause = analysis->tail && point->kind == POINT_LATENCY ?
					     analysis_best(analysis->tail, point) :
					     NULL;

	if (!cause || !usual)
		return cause;
	EACH (result, &analysis->tail->ranked[usual->subject->kind])
		if (result->point == point && result->subject == usual->subject &&
		    result->curve.half.high >= cause->curve.half.low)
			return NULL;
	return cause;
}

const struct change_plan *analysis_plan(const struct analysis *analysis, const struct point *point)
{
	EACH (total, &analysis->points)
		if (total->plan.set && (!point || total->point == point))
			return &total->plan;
	return NULL;
}

bool analysis_is_dormant(const struct analysis *analysis, const struct thread_kind *thread,
			 const struct usage *usage)
{
	return thread && analysis->totals[thread->subject->index].is_dormant &&
	       usage->total_wait > usage->total;
}

bool analysis_is_settled(const struct analysis *analysis)
{
	bool has_any = false;

	EACH (total, &analysis->points) {
		if (total->measured.count && !total->outline.is_settled)
			return false;
		has_any |= total->measured.count;
	}
	return has_any;
}
