/* Says why the latencies of single requests are missing or in doubt. */
#include "lib/session/state.h"

#include "lib/base/text.h"

#include <sys/param.h>

/* Those that were under way when the run began have no begin. */
enum { USUAL_STRAY_ENDS = 1000 };
/* Fewer cannot move a percentile, and are left to the JSON. */
enum { VISITS_FOR_A_DROPPED_ONE = 1000 };

static void warn_of_pairs(struct recorder *recorder, const struct live_point *point)
{
	const struct latencies *latencies = point->latencies;
	const uint64_t unmatched = pairing_unmatched(latencies->pairing);

	if (!point->now.is_timed)
		record_warning(
			recorder, "latency-untimed",
			"%s is counted by %s, which does not tell when, so it has no percentiles.\n%s",
			point->name, mechanism_name(point->mechanism),
			point->has_macro ? "Build the program with the coz.h of this coz." :
					   "Choose a line nearby.");
	else if (unmatched > point->run_visits / VISITS_FOR_A_DROPPED_ONE)
		record_warning(
			recorder, "unmatched-begins", "%s begin%s of %s had no end, of %s.\n%s",
			count_format(unmatched).text, plural(unmatched), point->name,
			count_format(point->run_visits).text,
			latencies->has_keys ?
				"They are left out. Put an end on each way out, with the same key." :
				"If they left by another way, every latency is too long: put an end there too, or give "
				"both places a key. If they are still queued, the load is too heavy.");
	else if (latencies->stray_ends >
		 MIN(latencies->pairs, USUAL_STRAY_ENDS + latencies->pairs / 20))
		record_warning(
			recorder, "unmatched-ends",
			"%s end%s of %s had no begin.\nPut the begin where every request passes%s.",
			count_format(latencies->stray_ends).text, plural(latencies->stray_ends),
			point->name, latencies->has_keys ? ", with the same key" : "");
}

void warn_of_requests(struct session *session)
{
	const struct timing_reader *timings = &session->points.timings;

	EACH (point, &session->points.list)
		if ((*point)->is_wanted && (*point)->latencies && (*point)->run_visits &&
		    (*point)->now.departures)
			warn_of_pairs(&session->recorder, *point);
	if (timings->lost > timings->read / 10)
		record_warning(
			&session->recorder, "latency-sampled",
			"Requests came too fast to follow, so percentiles are of %.0f%% of them, and miss those "
			"that take milliseconds.\nMeasure a larger unit of work, or narrow both places with `if`.",
			100.0 * (double)timings->read / (double)(timings->read + timings->lost));
}
