#include "lib/analysis/analysis.h"

#include <math.h>

/* One function stands for another that has this much of its time. */
#define MOST_OF 0.75
/* From the first share of its thread's time to the second, a callee becomes an answer in its own
 * right. Gradually, so that chance seldom decides between it and its caller. */
#define SMALL_CALLEE 0.05
#define LARGE_CALLEE 0.15
/* An event loop has this much of its thread's time, and tells nobody where to look. */
#define WHOLE_THREAD 0.9
/* A settled gain is known to a fifth of the best one, within these limits. */
#define LEAST_TOLERANCE 0.025
#define MOST_TOLERANCE 0.05

enum { LARGEST = 128, USUAL_PICKS = 5, MOST_LINES = 4, MASK_WORDS = LARGEST / 64 };

struct node {
	const struct result *result;
	double time;		/* in the runs that have stacks */
	double calls[LARGEST];	/* the time in each function that it calls directly */
	double shared[LARGEST]; /* and with each function anywhere on the stack */
	struct node *holder;	/* the smallest pick that it lies in */
	bool is_picked, is_hot;
};

/* The largest functions, and how they lie within each other. */
struct graph {
	const struct analysis *analysis;
	struct node nodes[LARGEST]; /* by gain */
	size_t count;
};

static int compare_times(const void *a, const void *b)
{
	const struct result *first = *(const struct result *const *)a,
			    *second = *(const struct result *const *)b;

	return ORDER(usage_time(&second->total->usage), usage_time(&first->total->usage)) ?:
		       ORDER(first, second);
}

static int compare_gains(const void *a, const void *b)
{
	const struct result *first = *(const struct result *const *)a,
			    *second = *(const struct result *const *)b;

	return ORDER(second->curve.half.value, first->curve.half.value) ?: ORDER(first, second);
}

static void list_nodes(struct graph *graph, const struct point *point)
{
	AUTO_FREE result_choice largest = { 0 };

	EACH (result, &graph->analysis->ranked[SUBJECT_FUNCTION])
		if (result->point == point && result->thread && !isnan(result->curve.half.value))
			PUSH(&largest, result);
	SORT(&largest, compare_times);
	largest.count = largest.count < LARGEST ? largest.count : LARGEST;
	SORT(&largest, compare_gains);
	EACH (result, &largest)
		graph->nodes[graph->count++].result = *result;
}

/* `numbers` has each subject's node + 1. Only a function's innermost call counts, so that
 * recursion leads somewhere. Leaves the nodes on the stack in `mask`. */
static void add_calls(struct graph *graph, const uint8_t *numbers, const struct walk *walk,
		      double time, uint64_t mask[MASK_WORDS])
{
	size_t callee = 0;

	for (size_t i = 0; i < walk->beneath; i++) {
		if (!walk->frames[i]->function)
			continue;

		const size_t number = numbers[walk->frames[i]->function->index], at = number - 1;

		if (number && !(mask[at / 64] >> at % 64 & 1)) {
			mask[at / 64] |= UINT64_C(1) << at % 64;
			if (callee)
				graph->nodes[at].calls[callee - 1] += time;
		}
		callee = number;
	}
}

static void add_shared(struct graph *graph, const uint64_t mask[MASK_WORDS], double time)
{
	size_t members[LARGEST], count = 0;

	for (size_t word = 0; word < MASK_WORDS; word++)
		for (uint64_t bits = mask[word]; bits; bits &= bits - 1)
			members[count++] = 64 * word + __builtin_ctzll(bits);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < count; j++)
			graph->nodes[members[i]].shared[members[j]] += time;
}

static void link_nodes(struct graph *graph)
{
	struct traces *traces = graph->analysis->traces;
	AUTO_FREE uint8_t *numbers = allocate(graph->analysis->subject_count, sizeof *numbers);
	AUTO_FREE struct walk *walk = NEW(struct walk);
	struct table times = { 0 }; /* by mask, since many stacks share one */

	for (size_t i = 0; i < graph->count; i++)
		numbers[graph->nodes[i].result->subject->index] = i + 1;
	EACH (trace, &traces->list) {
		const double time = trace_part(trace, trace->stack->amounts.time);
		uint64_t mask[MASK_WORDS] = { 0 };

		if (!trace->is_shown || trace->stack->stage->activity == ACTIVITY_IDLE)
			continue;
		trace_walk(traces, trace, AS_SHOWN, walk);
		add_calls(graph, numbers, walk, time, mask);
		*(double *)table_ensure(&times, mask[0], mask[1], sizeof time) += time;
	}
	for (size_t i = 0; i < times.capacity; i++)
		if (times.entries[i].value)
			add_shared(graph,
				   (uint64_t[]){ times.entries[i].first, times.entries[i].second },
				   *(const double *)times.entries[i].value);
	table_clear(&times, free);
	for (size_t i = 0; i < graph->count; i++)
		graph->nodes[i].time = graph->nodes[i].shared[i];
}

static double gain_of(const struct node *node)
{
	return node->result->curve.half.value;
}

/* Whether some line of it, though not one alone, says more than the whole function. */
static bool has_large_lines(const struct graph *graph, const struct result *function)
{
	bool has_any = false;

	EACH (line, &graph->analysis->ranked[SUBJECT_LINE]) {
		if (line->point != function->point ||
		    line->subject->function != function->subject->function)
			continue;
		if (result_stands_for(line, function))
			return false;
		has_any |= !result_passes_on(line) &&
			   (double)usage_time(&line->total->usage) >
				   LARGE_CALLEE * (double)usage_time(&function->total->usage);
	}
	return has_any;
}

/* Whether a reader should look at it, rather than at one or a few of its callees. */
static bool is_specific(const struct graph *graph, const struct node *node)
{
	const struct result *result = node->result;
	const double thread_time =
		(double)usage_time(&graph->analysis->totals[result->thread->subject->index].usage) /
		result->thread_share;
	double passed_on = 0;

	if (result->total->is_redundant ||
	    (node->time > WHOLE_THREAD * thread_time &&
	     (result_passes_on(result) || has_large_lines(graph, result))) ||
	    (analysis_is_dormant(graph->analysis, result->thread, &result->total->usage) &&
	     result->verdict != VERDICT_HELPS))
		return false;
	for (size_t i = 0; i < graph->count; i++) {
		const double time = node->calls[i];
		const bool keeps_gain =
			result->verdict != VERDICT_HELPS ||
			gain_of(&graph->nodes[i]) > 0.5 * gain_of(node) * time / node->time;
		const double size =
			(time / thread_time - SMALL_CALLEE) / (LARGE_CALLEE - SMALL_CALLEE);

		if (keeps_gain)
			passed_on +=
				time * (time > MOST_OF * node->time ? 1 : fmin(fmax(size, 0), 1));
	}
	return passed_on < MOST_OF * node->time;
}

static bool lies_in(const struct graph *graph, const struct node *inner, const struct node *outer)
{
	return inner->shared[outer - graph->nodes] > MOST_OF * inner->time;
}

/* False if it says no more than a better pick does. */
static bool find_holder(struct graph *graph, struct node *node)
{
	for (struct node *better = graph->nodes; better < node; better++) {
		if (!better->is_picked)
			continue;
		if (lies_in(graph, better, node))
			return false;
		if (lies_in(graph, node, better) &&
		    (!node->holder || better->time < node->holder->time))
			node->holder = better;
	}
	return true;
}

/* Where something outside may set the pace nothing is sure, but the bounds still rank. */
static bool is_promising(const struct result *result)
{
	return result->verdict == VERDICT_HELPS ||
	       (result->is_upper_bound && result->curve.half.value > NEGLIGIBLE_GAIN);
}

static bool is_accounted_for(const struct graph *graph, const struct node *node)
{
	for (const struct node *other = graph->nodes; other < graph->nodes + graph->count; other++)
		if (other->is_hot ?
			    lies_in(graph, node, other) || lies_in(graph, other, node) :
			    other->is_picked && !result_is_decoy(node->result) &&
				    (lies_in(graph, other, node) || lies_in(graph, node, other)))
			return true;
	return false;
}

static void choose_picks(struct graph *graph, struct outline *outline)
{
	size_t count = 0;
	double best = 0;

	for (struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
		const struct result *result = node->result;

		if (!is_specific(graph, node) || !find_holder(graph, node))
			continue;
		if (!is_promising(result)) {
			if (result->curve.half.high > fmax(best / 2, NEGLIGIBLE_GAIN))
				PUSH(&outline->doubts, result);
		} else if (count < USUAL_PICKS ?
				   gain_of(node) > best / 10 :
				   !node->holder && result->total->cpu_share >= HOT_SHARE) {
			node->is_picked = true;
			best = fmax(best, gain_of(node));
			count++;
		}
	}
}

/* The largest first, so that one sentence covers all that lies in it. */
static void choose_hot(struct graph *graph, struct outline *outline)
{
	for (;;) {
		struct node *hottest = NULL;

		for (struct node *node = graph->nodes; node < graph->nodes + graph->count; node++)
			if (!node->is_hot && node->result->total->cpu_share >= HOT_SHARE &&
			    (!hottest || node->time > hottest->time) && is_specific(graph, node) &&
			    !is_accounted_for(graph, node))
				hottest = node;
		if (!hottest)
			return;
		hottest->is_hot = true;
		PUSH(&outline->hot, hottest->result);
		PUSH(&outline->doubts, hottest->result);
	}
}

static void list_picks(const struct graph *graph, const struct node *holder, int depth,
		       struct outline *outline)
{
	for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
		if (node->is_picked && node->holder == holder) {
			PUSH(&outline->picks, (struct pick){ node->result, depth });
			list_picks(graph, node, depth + 1, outline);
		}
	}
}

static bool lies_in_shown(const struct graph *graph, const struct node *node)
{
	for (const struct node *other = graph->nodes; other < graph->nodes + graph->count; other++)
		if ((other->is_picked || other->is_hot) && lies_in(graph, node, other))
			return true;
	return false;
}

static bool is_line_accounted_for(const struct graph *graph, const struct result *line)
{
	for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++)
		if (node->result->subject->function == line->subject->function &&
		    lies_in_shown(graph, node) &&
		    (node->is_hot || !result_is_decoy(line) || result_is_decoy(node->result)))
			return true;
	return false;
}

static void choose_lines(const struct graph *graph, const struct point *point,
			 struct outline *outline)
{
	EACH (line, &graph->analysis->ranked[SUBJECT_LINE]) {
		const bool is_hot = line->total->own_share >= HOT_SHARE;
		const size_t count = outline->lines.count;

		if (line->point != point || (result_passes_on(line) && !is_hot))
			continue;
		if (result_passes_on(line)) {
			if (!is_line_accounted_for(graph, line))
				PUSH(&outline->hot, line);
			continue;
		}
		/* In a flat profile the best is shown all the same, to say how little it gains. */
		if (is_promising(line) ? count < MOST_LINES || is_hot :
					 line->curve.half.low > 0 && count == 0) {
			PUSH(&outline->lines, line);
		} else if (is_hot && !is_line_accounted_for(graph, line)) {
			PUSH(&outline->hot, line);
			PUSH(&outline->doubts, line);
		}
	}
}

static void add_tie(struct outline *outline, const struct result *result)
{
	if (result != outline->best && result->curve.half.high >= outline->best->curve.half.low)
		PUSH(&outline->ties, result);
}

/* A line of an event loop or of `main` may beat every function. */
static void choose_best(struct outline *outline)
{
	const struct result *pick = outline->picks.count ? outline->picks.items[0].result : NULL;
	const struct result *line = outline->lines.count ? outline->lines.items[0] : NULL;

	if (outline->lines.count && line->verdict == VERDICT_HELPS &&
	    (!pick || (line->curve.half.value > pick->curve.half.value &&
		       line->subject->function != pick->subject->function))) {
		outline->best = line;
		EACH (other, &outline->lines)
			add_tie(outline, *other);
	} else if (pick && pick->verdict == VERDICT_HELPS) {
		outline->best = pick;
		EACH (other, &outline->picks)
			if (other->depth == 0)
				add_tie(outline, other->result);
		EACH (own, &outline->lines)
			if ((*own)->verdict == VERDICT_HELPS && result_stands_for(*own, pick))
				outline->best = *own;
	}
}

/* It may yet overtake the best, and is not known well enough to call it a tie. */
static bool is_open(const struct result *result, const struct result *best)
{
	const struct estimate top = best ? best->curve.half : (struct estimate){ 0 };
	const double tolerance = fmin(fmax(top.value / 5, LEAST_TOLERANCE), MOST_TOLERANCE);

	return !(result_reach_by_chance(result) < tolerance) &&
	       !(result->curve.half.high < top.low) &&
	       !(result->is_upper_bound &&
		 result->curve.half.high - result->curve.half.value < tolerance);
}

static bool is_settled(const struct analysis *analysis, const struct point *point,
		       const struct outline *outline)
{
	const struct result *best = outline->best;
	bool is_any_open = false, has_any = false;
	size_t trials = 0;

	EACH (thread, &analysis->ranked[SUBJECT_THREAD]) {
		has_any |= thread->point == point;
		is_any_open |= thread->point == point && !best && is_open(thread, NULL);
	}
	EACH (result, &analysis->results) {
		if (analysis->is_pooled || (*result)->point != point)
			continue;
		best = best ?: *result;
		is_any_open |= is_open(*result, best);
		has_any = true;
	}
	EACH (pick, &outline->picks) {
		is_any_open |= is_open(pick->result, best);
		trials += pick == outline->picks.items ? pick->result->experiments : 0;
	}
	EACH (line, &outline->lines)
		is_any_open |= is_open(*line, best);
	EACH (result, &outline->doubts)
		is_any_open |= is_open(*result, best);
	if (outline->best)
		is_any_open |= best->can_be_selected && trials + best->experiments == 0;
	return has_any && !is_any_open;
}

struct outline outline_draw(const struct analysis *analysis, const struct point *point)
{
	struct outline outline = { 0 };

	if (analysis->is_pooled) {
		AUTO_FREE struct graph *graph = NEW(struct graph);

		graph->analysis = analysis;
		list_nodes(graph, point);
		link_nodes(graph);
		choose_picks(graph, &outline);
		choose_hot(graph, &outline);
		list_picks(graph, NULL, 0, &outline);
		choose_lines(graph, point, &outline);
		choose_best(&outline);
	}
	outline.is_settled = is_settled(analysis, point, &outline);
	return outline;
}

void outline_clear(struct outline *outline)
{
	CLEAR(&outline->picks);
	CLEAR(&outline->ties);
	CLEAR(&outline->lines);
	CLEAR(&outline->hot);
	CLEAR(&outline->doubts);
}
