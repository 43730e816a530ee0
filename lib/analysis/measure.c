/* A result for each line, function and set from its own trials alone, where the pool has none. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/correct.h"

#include <math.h>

/* Samples are counted over a run that pauses made longer, by up to this factor. Other profilers
 * also leave out the kernel. */
#define MOST_STRETCH 2
#define MOST_FOREIGN_STRETCH 4

static struct activity_rate activity_of(const struct analysis *analysis,
					const struct subject_total *total)
{
	const double sample = (double)analysis->cpu / fmax((double)analysis->samples, 1);

	if (!total->calm_duration || !total->usage.calm)
		return (struct activity_rate){ NAN, NAN };
	return (struct activity_rate){ calm_rate(total), sqrt(sample / (double)total->usage.calm) };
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

static struct possible possible_for(const struct analysis *analysis, const struct result *result)
{
	const struct subject_total *total = result->total;
	const double time = (double)usage_time(&total->usage);
	const double sample = (double)analysis->cpu / fmax((double)analysis->samples, 1);
	const double stretch = analysis->newest->id ? MOST_STRETCH : MOST_FOREIGN_STRETCH;
	const double rate =
		fmax(stretch * time / (double)analysis->sampled_duration, calm_rate(total));
	const double most = rate * (1 + 2 * sqrt(sample / time) + sample / time);

	if (result->point->kind != POINT_THROUGHPUT || !(time > 0) || !analysis->sampled_duration)
		return (struct possible){ -INFINITY, INFINITY, INFINITY };
	return (struct possible){ -most, rate, most };
}

static struct result measure(const struct analysis *analysis, const struct point *point,
			     struct observation *own, size_t count, const struct observations *all)
{
	const struct subject *subject = analysis->profile->subjects.items[own->experiment->subject];
	const struct subject_total *total = &analysis->totals[subject->index];
	const struct error_model model =
		correct(own, count, all, point->kind, activity_of(analysis, total));
	struct result result = { subject,
				 point,
				 total,
				 curve_fit(own, count, model),
				 .experiments = count,
				 .thread = total->thread,
				 .thread_share = 1,
				 .service = total->thread ? total->thread->service : NULL,
				 .can_be_selected = true };

	result_limit_measured(&result, possible_for(analysis, &result));
	return result;
}

void analysis_measure(struct analysis *analysis, const struct point *point,
		      struct observations *all)
{
	struct table pooled = { 0 };

	/* Its trials selected more than a narrower view shows. */
	if (analysis->is_pooled && focus_narrows(analysis->options.focus))
		return;
	analysis_index_results(analysis, point, &pooled);
	for (size_t at = 0, count; at < all->list.count; at += count) {
		struct observation *own = &all->list.items[at];
		const struct subject *subject =
			analysis->profile->subjects.items[own->experiment->subject];
		const bool is_excluded = analysis->options.focus->excluded.count &&
					 !analysis->totals[subject->index].thread;

		count = observations_of_subject(all, at);
		if ((subject_is_code(subject) || subject->kind == SUBJECT_SET) &&
		    !table_get(&pooled, KEY(subject), 0) && !is_excluded &&
		    was_exercised(analysis->profile, own, count))
			PUSH(&analysis->ranked[subject->kind],
			     measure(analysis, point, own, count, all));
	}
	table_clear(&pooled, NULL);
}
