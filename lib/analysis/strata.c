#include "lib/analysis/strata.h"

#include <math.h>

static int compare_trials(const void *a, const void *b, void *context)
{
	const double *trials = context;
	const uint32_t first = (*(const struct subject *const *)a)->index;
	const uint32_t second = (*(const struct subject *const *)b)->index;

	return ORDER(trials[second], trials[first]) ?: ORDER(first, second);
}

static void choose_tested(struct strata *strata, const struct profile *profile,
			  const double *trials)
{
	EACH (subject, &profile->subjects)
		if (subject_is_code(*subject) && trials[(*subject)->index] > 0)
			PUSH(&strata->tested, *subject);
	if (strata->tested.count <= MOST_TESTED)
		return;
	qsort_r(strata->tested.items, strata->tested.count, sizeof(const struct subject *),
		compare_trials, (void *)trials);
	strata->tested.count = MOST_TESTED;
}

/* Pauses change how much a thread runs, so only baselines tell that. But how its time divides
 * they hardly change, so that comes from all the samples. Waits are reckoned apart, since they
 * are sampled in another way. */
static size_t group_of(const struct stage *stage)
{
	return ACTIVITIES * stage->thread->index +
	       (stage->activity == ACTIVITY_HOLDING ? ACTIVITY_RUNNING : stage->activity);
}

static void rate_stages(struct strata *strata, const struct profile *profile,
			const struct traces *traces, double calm)
{
	struct sums {
		double samples, time, measured, calm;
	};
	AUTO_FREE struct sums *groups =
		allocate(ACTIVITIES * profile->threads.count, sizeof *groups);

	strata->stages = allocate(profile->stages.count, sizeof *strata->stages);
	EACH (trace, &traces->list) {
		const struct amounts *amounts = &trace->stack->amounts;
		struct sums *sums = &groups[group_of(trace->stack->stage)];

		if (!trace->is_rated)
			continue;
		sums->samples += trace_part(trace, amounts->samples);
		sums->time += trace_part(trace, amounts->time);
		sums->measured += trace_part(trace, amounts->measured);
		sums->calm += trace_calm(trace);
		if (trace->is_selectable)
			strata->stages[trace->stack->stage->index].rate +=
				trace_part(trace, amounts->measured);
	}
	EACH (stage, &profile->stages) {
		const struct sums *sums = &groups[group_of(*stage)];
		struct stage_rate *rate = &strata->stages[(*stage)->index];

		rate->scale = sums->calm / calm / fmax(sums->measured, 1);
		rate->sample_rate = rate->scale * sums->time / fmax(sums->samples, 1);
		rate->rate *= rate->scale;
	}
}

static int compare_placed(const void *a, const void *b)
{
	const struct placed_trace *first = a, *second = b;
	const struct stage *one = first->trace->stack->stage, *other = second->trace->stack->stage;

	return ORDER(one->thread->index, other->thread->index) ?:
		       ORDER(one->index, other->index)	       ?:
		       ORDER(first->tested, second->tested)    ?:
								 ORDER(first->trace, second->trace);
}

double trace_rate(const struct strata *strata, const struct trace *trace)
{
	return strata->stages[trace->stack->stage->index].scale *
	       trace_part(trace, trace->stack->amounts.measured);
}

static void place_traces(struct strata *strata, struct traces *traces, struct walk *walk)
{
	AUTO_FREE uint64_t *bits = allocate(strata->subject_count, sizeof *bits);
	struct stratum *last = NULL;

	for (size_t i = 0; i < strata->tested.count; i++)
		bits[strata->tested.items[i]->index] = UINT64_C(1) << i;
	EACH (trace, &traces->list) {
		struct placed_trace placed = { .trace = trace };

		if (!trace->is_rated || !trace->is_selectable || !trace->stack->amounts.measured ||
		    trace->stack->stage->activity == ACTIVITY_IDLE)
			continue;
		trace_walk(traces, trace, AS_SELECTED, walk);
		for (size_t i = 0; i < 2 * walk->count; i++)
			placed.tested |=
				walk_subject(walk, i) ? bits[walk_subject(walk, i)->index] : 0;
		PUSH(&strata->traces, placed);
	}
	SORT(&strata->traces, compare_placed);
	EACH (placed, &strata->traces) {
		const struct stage *stage = placed->trace->stack->stage;

		if (!last || last->stage != stage || last->tested != placed->tested)
			last = PUSH(&strata->list, (struct stratum){ stage, placed->tested, 0 });
		placed->stratum = strata->list.count - 1;
		last->rate += trace_rate(strata, placed->trace);
	}
}

void portions_add(const struct strata *strata, portion_list *portions,
		  const struct placed_trace *placed)
{
	if (!portions->count || portions->items[portions->count - 1].stratum != placed->stratum)
		PUSH(portions, (struct portion){ placed->stratum, 0 });
	portions->items[portions->count - 1].rate += (float)trace_rate(strata, placed->trace);
}

static portion_list *apportion(const struct strata *strata, struct traces *traces,
			       enum aspect aspect, struct walk *walk)
{
	portion_list *portions = allocate(strata->subject_count, sizeof *portions);
	/* A recursive call puts a subject on a stack twice. */
	AUTO_FREE const struct trace **last =
		allocate(strata->subject_count, sizeof(const struct trace *));

	EACH (placed, &strata->traces) {
		const struct stage *stage = placed->trace->stack->stage;

		if (aspect == AS_SHOWN && !placed->trace->is_shown)
			continue;
		portions_add(strata, &portions[stage->subject->index], placed);
		portions_add(strata, &portions[stage->thread->subject->index], placed);
		trace_walk(traces, placed->trace, aspect, walk);
		for (size_t i = 0; i < 2 * walk->beneath; i++) {
			const struct subject *code = walk_subject(walk, i);

			if (code && last[code->index] != placed->trace) {
				last[code->index] = placed->trace;
				portions_add(strata, &portions[code->index], placed);
			}
		}
	}
	return portions;
}

struct strata strata_cut(const struct profile *profile, struct traces *traces, const double *trials,
			 double calm)
{
	struct strata strata = { .subject_count = profile->subjects.count };
	AUTO_FREE struct walk *walk = NEW(struct walk);

	choose_tested(&strata, profile, trials);
	rate_stages(&strata, profile, traces, calm);
	place_traces(&strata, traces, walk);
	strata.portions[AS_SELECTED] = apportion(&strata, traces, AS_SELECTED, walk);
	strata.portions[AS_SHOWN] = traces->shows_what_is_selected ?
					    strata.portions[AS_SELECTED] :
					    apportion(&strata, traces, AS_SHOWN, walk);
	return strata;
}

static void free_portions(portion_list *portions, size_t count)
{
	for (size_t i = 0; i < count; i++)
		CLEAR(&portions[i]);
	free(portions);
}

void strata_clear(struct strata *strata)
{
	if (strata->portions[AS_SHOWN] != strata->portions[AS_SELECTED])
		free_portions(strata->portions[AS_SHOWN], strata->subject_count);
	free_portions(strata->portions[AS_SELECTED], strata->subject_count);
	free(strata->stages);
	CLEAR(&strata->list);
	CLEAR(&strata->traces);
	CLEAR(&strata->tested);
}

double portions_rate(const struct strata *strata, const portion_list *portions,
		     const struct thread_kind *thread)
{
	double rate = 0;

	EACH (portion, portions) {
		const struct stage *stage = strata->list.items[portion->stratum].stage;

		if ((!thread || stage->thread == thread) &&
		    activity_can_be_sped_up(stage->activity))
			rate += portion->rate;
	}
	return rate;
}

struct leading_threads portions_threads(const struct strata *strata, const portion_list *portions)
{
	struct leading_threads leading = { 0 };
	const struct thread_kind *last = NULL;

	EACH (portion, portions) {
		const struct thread_kind *thread =
			strata->list.items[portion->stratum].stage->thread;

		if (thread == last)
			continue;
		last = thread;

		const double rate = portions_rate(strata, portions, thread);

		leading.rate += rate;
		if (!leading.first || rate > leading.first_rate) {
			leading = (struct leading_threads){ thread, leading.first, rate,
							    leading.first_rate, leading.rate };
		} else if (rate > leading.second_rate) {
			leading.second = thread;
			leading.second_rate = rate;
		}
	}
	return leading;
}
