/* A result and a verdict for each subject and point. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/correct.h"

#include <math.h>

enum { FEWEST_EXPERIMENTS = 3 };

/* A line this hot would send the reader of an ordinary profile to work on it. */
#define HOT_SHARE 0.15

static struct activity activity_of(const struct analysis *analysis, const struct subject *subject)
{
	const struct subject_total *total = &analysis->totals[subject->index];
	const double sample = (double)analysis->cpu / fmax((double)analysis->samples, 1);

	if (!total->calm_duration || !total->usage.calm)
		return (struct activity){ NAN, NAN };
	return (struct activity){ (double)total->usage.calm / (double)total->calm_duration,
				  sqrt(sample / (double)total->usage.calm) };
}

static enum verdict judge(const struct analysis *analysis, const struct result *result,
			  struct student_limits *limits)
{
	const struct curve *curve = &result->curve;
	const double margin = student_limit_from(limits, curve->freedom) * curve->whole_error;
	const double sure = fabs(curve->whole.value) - margin;

	if (result->experiments < FEWEST_EXPERIMENTS)
		return VERDICT_UNSURE;
	if (fabs(curve->whole.value) >= NEGLIGIBLE_GAIN && sure > NEGLIGIBLE_GAIN / 4) {
		if (curve->whole.value < 0)
			return VERDICT_HURTS;
		return result->is_upper_bound && !analysis->responds_to_slowing ? VERDICT_UNSURE :
										  VERDICT_HELPS;
	}
	if (curve->whole.high < NEGLIGIBLE_GAIN && curve->whole.low > -2 * NEGLIGIBLE_GAIN)
		return VERDICT_NO_EFFECT;
	return VERDICT_UNSURE;
}

/* Experiments in which the subject never ran say nothing about it. */
static bool was_exercised(const struct profile *profile, const struct observation *all,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (all[i].experiment->credited || !profile->runs.items[all[i].experiment->run]->id)
			return true;
	return false;
}

/* One experiment in an odd phase of the program can show a gain that the subject, with all of its
 * time, could not give. Too few experiments cannot outvote it. */
static void doubt_if_impossible(const struct analysis *analysis, struct result *result)
{
	const struct usage *usage = &analysis->totals[result->subject->index].usage;
	const double time = (double)(usage->total + usage->total_wait);
	struct curve *curve = &result->curve;
	const bool is_beyond_its_time =
		result->point->kind == POINT_THROUGHPUT && time > 0 && analysis->duration &&
		curve->half.value > NEGLIGIBLE_GAIN + 2 * time / (double)analysis->duration &&
		curve->half.low > 0;

	if (result->experiments < FEWEST_FOR_OUTLIERS && curve->half.value >= 1)
		curve->slope = curve->half = curve->whole = (struct estimate){ NAN, NAN, NAN };
	if (result->experiments < FEWEST_EXPERIMENTS && is_beyond_its_time)
		curve->slope.low = curve->half.low = curve->whole.low = curve->slope.high =
			curve->half.high = curve->whole.high = NAN;
}

static void add_results(struct analysis *analysis, const struct point_total *total)
{
	const struct point *point = total->point;
	const struct profile *profile = analysis->profile;
	AUTO_FREE struct observations all = observe(profile, point, &total->measured);
	const size_t first = analysis->results.count;

	for (size_t at = 0, count = 0; at < all.list.count; at += count) {
		struct observation *own = &all.list.items[at];
		const struct subject *subject = profile->subjects.items[own->experiment->subject];

		for (count = 1; at + count < all.list.count; count++)
			if (own[count].experiment->subject != subject->index)
				break;
		if (subject->kind != analysis->options.by || !was_exercised(profile, own, count))
			continue;

		const struct error_model model =
			correct(own, count, &all, point->kind, activity_of(analysis, subject));

		doubt_if_impossible(
			analysis,
			PUSH(&analysis->results,
			     (struct result){ subject, point, curve_fit(own, count, model),
					      .experiments = count,
					      .is_upper_bound = point->kind == POINT_THROUGHPUT &&
								analysis->may_be_paced }));
	}

	/* Any of them could have looked good by chance. */
	struct student_limits limits = { .chance =
						 0.05 / (double)(analysis->results.count - first) };

	for (size_t i = first; i < analysis->results.count; i++)
		analysis->results.items[i].verdict =
			judge(analysis, &analysis->results.items[i], &limits);
}

static double rank_of(const struct result *result)
{
	return isnan(result->curve.half.low) ? -INFINITY : result->curve.half.low;
}

static int compare_results(const void *a, const void *b)
{
	const struct result *first = a, *second = b;

	return ORDER(rank_of(second), rank_of(first))				   ?:
		       strcmp(first->subject->location, second->subject->location) ?:
		       strcmp(first->point->name, second->point->name);
}

static bool has_subjects(const struct analysis *analysis, enum subject_kind kind)
{
	const struct profile *profile = analysis->profile;

	EACH (experiment, &profile->experiments)
		if (analysis->included[experiment->run] &&
		    profile->subjects.items[experiment->subject]->kind == kind)
			return true;
	return false;
}

struct analysis analyse(const struct profile *profile, struct analysis_options options)
{
	struct analysis analysis = { .profile = profile, .options = options };

	analysis_add_up(&analysis);
	analysis_judge_pace(&analysis);
	analysis_index_files(&analysis);
	if (!has_subjects(&analysis, SUBJECT_LINE) && has_subjects(&analysis, SUBJECT_FUNCTION))
		analysis.options.by = SUBJECT_FUNCTION;
	EACH (total, &analysis.points)
		add_results(&analysis, total);
	SORT(&analysis.results, compare_results);
	analysis_add_warnings(&analysis);
	return analysis;
}

void analysis_clear(struct analysis *analysis)
{
	EACH (result, &analysis->results)
		CLEAR(&result->curve.points);
	CLEAR(&analysis->results);
	EACH (total, &analysis->points)
		CLEAR(&total->measured);
	CLEAR(&analysis->points);
	CLEAR(&analysis->binaries);
	table_clear(&analysis->sources, NULL);
	table_clear(&analysis->files_by_base, free_vector);
	table_clear(&analysis->warned, NULL);
	CLEAR(&analysis->warnings);
	free(analysis->included);
	free(analysis->totals);
	*analysis = (struct analysis){ 0 };
}

void analysis_index_results(const struct analysis *analysis, const struct point *point,
			    struct table *results)
{
	EACH (result, &analysis->results)
		if (result->point == point)
			table_set(results, KEY(result->subject), 0, result);
}

bool result_is_decoy(const struct analysis *analysis, const struct result *result)
{
	const double share = analysis->totals[result->subject->index].cpu_share;

	/* Halving it would save half of its share, if CPU time were all that counted. */
	return share >= HOT_SHARE && result->verdict != VERDICT_HELPS &&
	       result->curve.half.high < share / 6;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "unsure", "helps", "hurts", "no effect" };

	return names[verdict];
}
