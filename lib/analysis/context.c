#include "lib/analysis/context.h"

#include "lib/symbols/java.h"

#include <math.h>

/* Time in a thread with slack counts for this much, so that its code still has callers. */
#define LEAST_WEIGHT 0.02

/* The subject itself, or one chain of its callers, or a callee. */
struct branch {
	const char *name;
	double time;
	struct branch *heaviest, *second;
};

struct finding {
	struct branch callers, callees;
	const struct trace *last;
};

static struct branch *follow(struct table *branches, struct branch *from, const char *name,
			     double time)
{
	struct branch *branch = table_ensure(branches, KEY(from), KEY(name), sizeof *branch);

	branch->name = name;
	branch->time += time;
	if (branch == from->heaviest)
		return branch;
	if (!from->heaviest || branch->time > from->heaviest->time) {
		from->second = from->heaviest;
		from->heaviest = branch;
	} else if (!from->second || branch->time > from->second->time) {
		from->second = branch;
	}
	return branch;
}

/* `level` is the outermost frame that is the subject's. */
static void add_walk(struct table *branches, struct finding *finding, const struct walk *walk,
		     size_t level, double time)
{
	struct branch *branch = &finding->callers;

	finding->callers.time += time;
	for (size_t i = level + 1, count = 0; i < walk->count && count < MOST_CALLERS; i++) {
		if (walk->frames[i]->name == walk->frames[i - 1]->name)
			continue;
		branch = follow(branches, branch, walk->frames[i]->name, time);
		count++;
	}
	if (level == 0 && walk->callee)
		follow(branches, &finding->callees, walk->callee, time);
}

static struct neighbour neighbour_of(const struct branch *branch, double whole)
{
	return (struct neighbour){ branch ? without_package(branch->name) : NULL,
				   branch ? branch->time / whole : 0 };
}

static void conclude(struct context *context, const struct finding *finding)
{
	const double whole = finding->callers.time;
	const struct branch *branch = finding->callers.heaviest;

	for (size_t i = 0; i < MOST_CALLERS && branch; i++, branch = branch->heaviest)
		context->chain[i] = neighbour_of(branch, whole);
	context->other_caller = neighbour_of(finding->callers.second, whole);
	context->callee = neighbour_of(finding->callees.heaviest, whole);
}

/* For each kind of thread. The caller frees them. */
static double *weights_of_threads(const struct analysis *analysis)
{
	double *weights = allocate(analysis->profile->threads.count, sizeof *weights);

	EACH (result, &analysis->ranked[SUBJECT_THREAD]) {
		double *weight = &weights[result->subject->thread->index];

		if (result->verdict == VERDICT_HELPS && result->total->rate > 0)
			*weight = fmax(*weight, result->curve.slope.value / result->total->rate);
	}
	return weights;
}

void contexts_find(const struct analysis *analysis, struct context *contexts, size_t count)
{
	AUTO_FREE struct finding *findings = allocate(count, sizeof *findings);
	AUTO_FREE uint32_t *numbers = allocate(analysis->subject_count, sizeof *numbers);
	AUTO_FREE struct walk *walk = NEW(struct walk);
	AUTO_FREE double *weights = weights_of_threads(analysis);
	struct table branches = { 0 };

	for (size_t i = 0; i < count; i++)
		if (subject_is_code(contexts[i].subject))
			numbers[contexts[i].subject->index] = i + 1;
	EACH (trace, &analysis->traces->list) {
		if (!trace->is_shown || trace->stack->stage->activity == ACTIVITY_IDLE)
			continue;
		trace_walk(analysis->traces, trace, AS_SHOWN, walk);
		for (size_t i = 2 * walk->beneath; i--;) {
			const struct subject *code = walk_subject(walk, i);
			const uint32_t number = code ? numbers[code->index] : 0;

			if (!number || findings[number - 1].last == trace)
				continue;
			findings[number - 1].last = trace;
			add_walk(&branches, &findings[number - 1], walk, i / 2,
				 trace_part(trace, trace->stack->amounts.time) *
					 fmax(weights[trace->stack->stage->thread->index],
					      LEAST_WEIGHT));
		}
	}
	for (size_t i = 0; i < count; i++)
		conclude(&contexts[i], &findings[i]);
	table_clear(&branches, free);
}
