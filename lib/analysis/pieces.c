#include "lib/analysis/analysis.h"

#include <math.h>

static void add_traces(const struct analysis *analysis, piece_list *pieces)
{
	EACH (trace, &analysis->traces->list) {
		struct usage usage = { 0 };

		usage_add_trace(&usage, trace, true);
		if (trace->is_shown && !trace->stack->stage->thread->is_load && usage_time(&usage))
			PUSH(pieces, (struct piece){ NULL, trace - analysis->traces->list.items,
						     usage.samples, usage.own, usage.own_wait });
	}
}

static void add_lines(const struct analysis *analysis, piece_list *pieces)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE struct usage *sums = allocate(analysis->subject_count, sizeof *sums);

	EACH (run, &profile->runs)
		EACH (entry, &(*run)->usages)
			if (analysis->included[(*run)->index])
				usage_add(&sums[(*entry)->subject], &(*entry)->usage);
	for (size_t i = 0; i < analysis->subject_count; i++)
		if (profile->subjects.items[i]->kind == SUBJECT_LINE &&
		    (sums[i].own || sums[i].own_wait))
			PUSH(pieces, (struct piece){ profile->subjects.items[i], 0, sums[i].samples,
						     sums[i].own, sums[i].own_wait });
}

piece_list pieces_of(const struct analysis *analysis)
{
	piece_list pieces = { 0 };

	add_traces(analysis, &pieces);
	add_lines(analysis, &pieces);
	return pieces;
}

const struct thread_kind *piece_thread(const struct analysis *analysis, const struct piece *piece)
{
	return piece->line ? NULL : analysis->traces->list.items[piece->trace].stack->stage->thread;
}

static void slopes_by_strata(const struct analysis *analysis, const float *worths, float *slopes)
{
	const struct traces *traces = analysis->traces;
	AUTO_FREE float *of_traces = allocate(traces->list.count, sizeof *of_traces);

	EACH (placed, &analysis->strata.traces)
		of_traces[placed->trace - traces->list.items] =
			worths[placed->stratum] *
			(float)trace_rate(&analysis->strata, placed->trace);
	EACH (piece, &analysis->pieces)
		slopes[piece - analysis->pieces.items] = piece->line ? 0 : of_traces[piece->trace];
}

/* That of the innermost line or function that has one, or NULL. */
static const struct result *nearest_result(const struct analysis *analysis,
					   const struct piece *piece, const struct table *results,
					   struct walk *walk)
{
	const struct result *result = NULL;

	if (piece->line)
		return table_get(results, KEY(piece->line), 0);
	trace_walk(analysis->traces, &analysis->traces->list.items[piece->trace], AS_SHOWN, walk);
	for (size_t i = 0; i < 2 * walk->beneath && !result; i++)
		result = table_get(results, KEY(walk_subject(walk, i)), 0);
	return result;
}

/* With no pool to steady it, a slope that is not sure may be any size. */
static void slopes_by_results(const struct analysis *analysis, const struct point *point,
			      float *slopes)
{
	AUTO_FREE struct walk *walk = NEW(struct walk);
	struct table results = { 0 };

	analysis_index_results(analysis, point, &results);
	EACH (piece, &analysis->pieces) {
		const struct result *result = nearest_result(analysis, piece, &results, walk);

		if (result && result->verdict == VERDICT_HELPS)
			slopes[piece - analysis->pieces.items] =
				(float)(fmax(result->curve.slope.value, 0) *
					(double)(piece->cpu + piece->wait) /
					fmax((double)usage_time(&result->total->usage), 1));
	}
	table_clear(&results, NULL);
}

float *piece_slopes(const struct analysis *analysis, const struct point_total *total)
{
	float *slopes = allocate(analysis->pieces.count, sizeof *slopes);

	if (total->worths)
		slopes_by_strata(analysis, total->worths, slopes);
	else
		slopes_by_results(analysis, total->point, slopes);
	return slopes;
}
