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

char *point_title(const struct point *point)
{
	if (is_unnamed(point))
		return copy_string("Latency");
	return text_format("%s %s", point->kind == POINT_LATENCY ? "Latency of" : "Throughput at",
			   point->name);
}

char *point_cost_name(const struct point *point)
{
	if (is_unnamed(point))
		return copy_string("latency");
	return text_format("%s of %s", point->kind == POINT_LATENCY ? "latency" : "time per visit",
			   short_name(point));
}

static char *advice(const struct analysis *analysis, const struct result *result)
{
	const struct estimate gain = result->curve.half;
	AUTO_FREE char *cost = point_cost_name(result->point);
	AUTO_FREE char *limit = text_format(" Past a speedup of about %.0f%% it gains no more.",
					    100 * result->curve.knee);

	return text_format("Make %s 50%% faster, and the %s falls by %s%.1f%% (%.1f to %.1f).%s",
			   subject_label(analysis, result->subject), cost,
			   result->is_upper_bound ? "at most " : "", 100 * gain.value,
			   100 * gain.low, 100 * gain.high, isnan(result->curve.knee) ? "" : limit);
}

char *conclusion_sentence(const struct analysis *analysis, const struct point *point)
{
	const char *unit = subject_kind_name(analysis->options.by);
	const struct result *worst = NULL;
	bool has_results = false;

	EACH (result, &analysis->results) {
		if (point && result->point != point)
			continue;
		if (result->verdict == VERDICT_HELPS)
			return advice(analysis, result);
		has_results = true;
		if (result->verdict == VERDICT_HURTS &&
		    (!worst || analysis->totals[result->subject->index].cpu_share >
				       analysis->totals[worst->subject->index].cpu_share))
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

char *decoy_sentence(const struct analysis *analysis, const struct result *result)
{
	if (!result_is_decoy(analysis, result))
		return NULL;
	return text_format("%s uses %.0f%% of the CPU time, but a speedup there would %s.",
			   subject_label(analysis, result->subject),
			   100 * analysis->totals[result->subject->index].cpu_share,
			   result->verdict == VERDICT_HURTS		? "do harm" :
			   result->curve.half.low > NEGLIGIBLE_GAIN / 2 ? "gain little" :
									  "gain nothing");
}

char *evidence_sentence(const struct analysis *analysis)
{
	const uint64_t count = analysis->experiments ?: analysis->samples;

	return text_format("%s %s%s in %zu run%s%s%s.%s", count_format(count).text,
			   analysis->experiments ? "experiment" : "sample", plural(count),
			   analysis->runs, plural(analysis->runs), analysis->duration ? ", " : "",
			   analysis->duration ? duration_format((double)analysis->duration).text :
						"",
			   analysis->experiments ? " Intervals are 95%." : "");
}
