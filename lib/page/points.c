/* What the page says of each point: its answer, its plan, its latencies, and how it has changed. */
#include "lib/page/parts.h"

#include "lib/analysis/distributions.h"
#include "lib/report/difference.h"
#include "lib/report/sentences.h"

#include <math.h>

enum { MOST_DECOYS = 3, MOST_DISTRIBUTIONS = 24, MOST_CHANGED_LINES = 200 };

static json_t *remarks_value(const struct page_point *point)
{
	json_t *remarks = json_array();

	add_sentence(remarks, tail_sentence(point->analysis, point->total->point));
	add_sentence(remarks, pace_sentence(point->analysis, point->total->point));
	return remarks;
}

static json_t *decoys_value(const struct page_point *point)
{
	const struct analysis *analysis = point->analysis;
	json_t *decoys = json_array();

	EACH (hot, &point->total->outline.hot)
		add_sentence(decoys, heat_sentence(analysis, *hot));
	EACH (result, &analysis->results)
		if (!analysis->is_pooled && (*result)->point == point->total->point &&
		    !(*result)->total->is_redundant && json_array_size(decoys) < MOST_DECOYS)
			add_sentence(decoys, decoy_sentence(analysis, *result));
	return decoys;
}

static json_t *step_value(struct page *page, const struct subject *subject, double speedup,
			  struct estimate gain)
{
	return json_pack("{so so}", "subject", subject_number(page, subject), "gain",
			 gain_value(speedup, gain));
}

static json_t *plan_value(struct page *page, const struct page_point *point)
{
	const struct change_plan *plan = &point->total->plan;

	if (!plan->set)
		return json_null();

	json_t *alone = json_array();
	struct table results = { 0 };

	analysis_index_results(point->analysis, point->total->point, &results);
	EACH (member, &plan->set->subject->members) {
		const struct result *result = table_get(&results, KEY(*member), 0);

		json_array_insert_new(
			alone, *member == plan->leader ? 0 : json_array_size(alone),
			step_value(page, *member, plan->speedup,
				   plan->speedup == 0.5 ?
					   result->curve.half :
					   curve_predict(&result->curve, plan->speedup)));
	}
	table_clear(&results, NULL);
	return json_pack("{so sb so so}", "sentence",
			 sentence_value(plan_sentence(point->analysis, plan)), "hasLeader",
			 plan->leader != NULL, "alone", alone, "together",
			 step_value(page, plan->set->subject, plan->speedup, plan->gain));
}

/* Null if it is empty. */
static json_t *histogram_value(const struct histogram *histogram)
{
	int first = 0, end = BINS;
	double metrics[METRICS];

	if (!histogram->total)
		return json_null();

	json_t *counts = json_array();

	while (!histogram->counts[first])
		first++;
	while (!histogram->counts[end - 1])
		end--;
	for (int i = first; i < end; i++)
		json_array_append_new(counts, count_value(histogram->counts[i]));
	metrics_of(histogram, metrics);
	return json_pack("{si si so so}", "binsPerOctave", BINS_PER_OCTAVE, "first", first,
			 "counts", counts, "metrics", reals_value(metrics, METRICS));
}

static json_t *undisturbed_value(const struct analysis *analysis, const struct point *point)
{
	const struct histogram histogram = undisturbed_latencies(analysis, point);

	return histogram_value(&histogram);
}

static json_t *distributions_value(struct page *page, const struct page_point *point)
{
	AUTO_FREE distribution_list all =
		distributions_of(point->analysis, point->total, MOST_DISTRIBUTIONS);
	json_t *list = json_array();

	EACH (each, &all)
		json_array_append_new(list,
				      json_pack("{so sf so so}", "subject",
						subject_number(page, each->subject), "speedup",
						each->speedup, "now", histogram_value(&each->now),
						"predicted", histogram_value(&each->predicted)));
	return list;
}

static json_t *outcome_value(enum metric metric, struct percentile_change change)
{
	return json_pack("{ss so so so so}", "metric", metric_name(metric), "before",
			 real_value(change.before.value), "after", real_value(change.after.value),
			 "gain", gain_value(NAN, change.gain), "predicted",
			 gain_value(NAN, change.predicted));
}

static json_t *line_change_value(struct page *page, const struct line_change *line)
{
	return json_pack("{so so so sb so so}", "before",
			 text_value(label_before(page->comparison, line)), "after",
			 text_value(label_after(page->comparison, line)), "subject",
			 subject_number(page, line->match.after), "hasChanged", line->has_changed,
			 "predicted", gain_value(line->speedup, line->predicted), "was",
			 line->before ? gain_value(0.5, line->before->curve.half) : json_null());
}

static json_t *change_value(struct page *page, const struct point_change *change)
{
	json_t *outcomes = json_array(), *lines = json_array();

	json_array_append_new(
		outcomes,
		outcome_value(change->after->metric,
			      (struct percentile_change){ change->cost_before, change->cost_after,
							  change->gain, change->predicted }));
	for (enum metric metric = METRIC_P50; metric < METRICS; metric++)
		if (!isnan(change->percentiles[metric].gain.value))
			json_array_append_new(outcomes,
					      outcome_value(metric, change->percentiles[metric]));
	EACH (line, &change->lines)
		if (json_array_size(lines) < MOST_CHANGED_LINES)
			json_array_append_new(lines, line_change_value(page, line));
	return json_pack("{so so so so so so}", "outcome", sentence_value(outcome_sentence(change)),
			 "prediction",
			 sentence_value(prediction_sentence(page->comparison, change)), "costs",
			 sentence_value(costs_sentence(change)), "outcomes", outcomes, "lines",
			 lines, "latenciesBefore",
			 undisturbed_value(page->comparison->before, change->before->point));
}

/* A tail shares its mean's, which has a row for each percentile. */
static json_t *change_of(struct page *page, const struct point *point)
{
	if (page->comparison)
		EACH (change, &page->comparison->points)
			if (change->after->point == point)
				return change_value(page, change);
	return json_null();
}

static json_t *point_value(struct page *page, const struct page_point *point)
{
	const struct analysis *analysis = point->analysis;
	const struct point_total *total = point->total;
	const struct result *best = analysis_best(analysis, total->point);
	const bool is_leading = total == analysis_leading_point(page->view->analysis);
	const struct json_field fields[] = {
		{ "title", sentence_value(point_title(total->point, total->metric)) },
		{ "visits", count_value(total->visits) },
		{ "place", text_value(total->place ?: total->point->name) },
		{ "isLeading", json_boolean(is_leading) },
		{ "conclusion", sentence_value(conclusion_sentence(analysis, total->point)) },
		{ "remarks", remarks_value(point) },
		{ "decoys", decoys_value(point) },
		{ "best", subject_number(page, best ? best->subject : NULL) },
		{ "plan", plan_value(page, point) },
		{ "latencies", undisturbed_value(analysis, total->point) },
		{ "distributions", distributions_value(page, point) },
		{ "change", change_of(page, total->point) },
	};

	return object_value(fields, COUNT_OF(fields));
}

void page_write_points(struct page *page)
{
	write_list(&page->writer, "points");
	EACH (point, &page->points)
		write_item(&page->writer, point_value(page, point));
}
