#include "lib/report/sentences.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"

#include <math.h>

static bool is_unnamed(const struct point *point)
{
	return point->kind == POINT_LATENCY && strcmp(point->name, "latency") == 0;
}

/* A macro's point is named by its whole path. */
static const char *short_name(const struct point *point)
{
	int line;

	location_file(point->name, &line);
	return line ? path_base(point->name) : point->name;
}

/* The caller frees it. `name` is the point's. */
static char *latency_name(const struct point *point, const char *name, enum metric metric)
{
	const bool is_mean = metric == METRIC_MEAN;

	return text_format("%s%slatency%s%s", is_mean ? "" : metric_name(metric),
			   is_mean ? "" : " ", is_unnamed(point) ? "" : " of ",
			   is_unnamed(point) ? "" : name);
}

char *point_title(const struct point *point, enum metric metric)
{
	if (point->kind == POINT_THROUGHPUT)
		return text_format("Throughput at %s", point->name);

	char *title = latency_name(point, point->name, metric);

	title[0] = metric == METRIC_MEAN ? 'L' : 'P';
	return title;
}

char *point_cost_name(const struct point *point, enum metric metric)
{
	return point->kind == POINT_LATENCY ?
		       latency_name(point, short_name(point), metric) :
		       text_format("time per visit of %s", short_name(point));
}

char *latency_sentence(const struct point_total *total)
{
	struct text text = { 0 };

	if (!(total->latencies[METRIC_MEAN] > 0))
		return NULL;
	fprintf(text_stream(&text), "Requests take %s on average",
		duration_format(total->latencies[METRIC_MEAN]).text);
	for (enum metric metric = METRIC_P50; metric < METRICS && total->latencies[metric] > 0;
	     metric++)
		fprintf(text_stream(&text), "%s %s %s", metric == METRIC_P50 ? ":" : ",",
			metric_name(metric), duration_format(total->latencies[metric]).text);
	fputc('.', text_stream(&text));
	return text_finish(&text);
}

static char *tie_sentence(const struct analysis *analysis, const struct point *point)
{
	struct text text = { 0 };

	EACH (total, &analysis->points) {
		const result_choice *ties = &total->outline.ties;

		for (size_t i = 0; total->point == point && i < ties->count; i++)
			fprintf(text_stream(&text), "%s%s%s",
				i == 0		    ? " It is a tie with " :
				i + 1 < ties->count ? ", " :
						      " and ",
				subject_label(analysis, ties->items[i]->subject),
				i + 1 < ties->count ? "" : ".");
	}
	return text_finish(&text);
}

static char *advice(const struct analysis *analysis, const struct result *result, bool is_outline)
{
	const struct estimate gain = result->curve.half;
	const struct subject *subject = result->subject;

	if (subject->kind == SUBJECT_SET)
		return set_advice(analysis, result, 0.5, gain);

	AUTO_FREE char *cost = point_cost_name(result->point, result->metric);
	AUTO_FREE char *limit = text_format(" Past a speedup of about %.0f%% it gains no more.",
					    100 * result->curve.knee);
	AUTO_FREE char *tie = is_outline ? tie_sentence(analysis, result->point) : copy_string("");
	const char *place = subject->kind == SUBJECT_PATH ? result_thread_name(analysis, result) :
			    subject_is_code(subject)	  ? result->service :
							    NULL;
	AUTO_FREE char *where = text_format(" in %s", place ?: "");

	return text_format(
		"Make %s%s%s 50%% faster, and the %s falls by %s%.1f%% (%.1f to %.1f).%s%s",
		subject->kind == SUBJECT_THREAD ? "all of " : "", subject_label(analysis, subject),
		place ? where : "", cost, result->is_upper_bound ? "at most " : "",
		100 * gain.value, 100 * gain.low, 100 * gain.high,
		isnan(result->curve.knee) ? "" : limit, tie);
}

char *tail_sentence(const struct analysis *analysis, const struct point *point)
{
	const struct result *cause = analysis_tail_cause(analysis, point);
	AUTO_FREE char *remedy = cause ? advice(analysis->tail, cause, false) : NULL;

	return cause ? text_format("The tail has %s cause. %s `coz report --metric p99` has more.",
				   analysis_best(analysis, point) ? "another" : "a clearer",
				   remedy) :
		       NULL;
}

char *ranking_conclusion(const struct analysis *analysis, const result_choice *results,
			 enum subject_kind kind, const struct point *point)
{
	const char *unit = subject_kind_name(kind);
	const struct result *worst = NULL;
	bool has_results = false;

	EACH (each, results) {
		const struct result *result = *each;

		if (point && result->point != point)
			continue;
		if (result_is_advisable(result))
			return advice(analysis, result, false);
		has_results = true;
		if (result->verdict == VERDICT_HURTS &&
		    (!worst || result->total->cpu_share > worst->total->cpu_share))
			worst = result;
	}
	if (!has_results && analysis->is_filtered)
		return copy_string("No result passes the filters.");
	if (worst)
		return text_format(
			"No %s is sure to help. A speedup of %s would do harm, which points to contention there.",
			unit, subject_label(analysis, worst->subject));
	return text_format(has_results ? "No %s is sure to help." : "No %s was measured.", unit);
}

/* Why nothing is recommended, though some kind of thread would gain as a whole. */
static char *spread_conclusion(const struct analysis *analysis, const struct result *thread)
{
	if (thread->subject->thread->is_load)
		return copy_string(
			"Nothing in the program is sure to help, since the load generator sets the pace.");

	AUTO_FREE char *whole = advice(analysis, thread, false);

	return text_format("No one function is sure to help. %s", whole);
}

char *conclusion_sentence(const struct analysis *analysis, const struct point *point)
{
	const struct result *best = analysis->is_pooled ? analysis_best(analysis, point) : NULL;

	if (best)
		return advice(analysis, best, true);
	if (analysis->is_pooled && analysis_plan(analysis, point))
		return plan_sentence(analysis, analysis_plan(analysis, point));
	EACH (thread, &analysis->ranked[SUBJECT_THREAD])
		if (thread->verdict == VERDICT_HELPS && (!point || thread->point == point))
			return spread_conclusion(analysis, thread);
	return ranking_conclusion(analysis, &analysis->results, analysis->options.by, point);
}

char *heat_sentence(const struct analysis *analysis, const struct result *result)
{
	const struct estimate gain = result->curve.half;
	AUTO_FREE char *opening = text_format("%s uses %.0f%% of the CPU time",
					      subject_label(analysis, result->subject),
					      100 * result->total->cpu_share);
	const struct change_plan *plan = analysis_plan(analysis, result->point);

	if (plan && plan_member_for(plan, result))
		return text_format("%s, and helps only together with other changes.", opening);
	if (result_is_mere_call(result))
		return text_format(
			"%s uses %.0f%% of the CPU time, besides the code in scope that it calls.",
			subject_label(analysis, result->subject), 100 * result->total->own_share);
	if (2 * result->total->usage.spun > result->total->usage.total)
		return text_format("%s, but only spins until another thread is ready.", opening);
	if (result->verdict == VERDICT_HURTS || result->verdict == VERDICT_NO_EFFECT)
		return text_format("%s, but a speedup there would %s.", opening,
				   result->verdict == VERDICT_HURTS ? "do harm" : "gain nothing");
	if (result_is_decoy(result) || result->verdict == VERDICT_HELPS ||
	    result_is_telling(result))
		return text_format("%s, but halving it would gain %.1f%% at most.", opening,
				   100 * gain.high);
	return text_format("%s. Its gain is %s (%ld to %ld%%).", opening,
			   result->has_failed_check ? "in doubt" : "not yet known",
			   lround(100 * gain.low), lround(100 * gain.high));
}

char *decoy_sentence(const struct analysis *analysis, const struct result *result)
{
	return result_is_decoy(result) ? heat_sentence(analysis, result) : NULL;
}

/* ", of front, back and 3 more". The caller frees it. */
static char *name_services(const struct analysis *analysis)
{
	enum { MOST_NAMED = 5 };
	const size_t count = analysis->services.count;
	const size_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
	struct text text = { 0 };

	for (size_t i = 0; i < named; i++)
		fprintf(text_stream(&text), "%s%s",
			i == 0	      ? ", of " :
			i + 1 < count ? ", " :
					" and ",
			analysis->services.items[i]->name);
	if (named < count)
		fprintf(text_stream(&text), " and %zu more", count - named);
	return text_finish(&text);
}

char *evidence_sentence(const struct analysis *analysis)
{
	const uint64_t count = analysis->experiments ?: analysis->samples;
	AUTO_FREE char *assumed = assumption_sentence(analysis),
		       *services = name_services(analysis);

	return text_format("%s%s%s %s%s in %zu run%s%s%s%s.%s", assumed ?: "", assumed ? " " : "",
			   count_format(count).text,
			   analysis->experiments ? "experiment" : "sample", plural(count),
			   analysis->runs, plural(analysis->runs), analysis->duration ? ", " : "",
			   analysis->duration ? duration_format((double)analysis->duration).text :
						"",
			   services, analysis->experiments ? " Intervals are 95%." : "");
}
