#include "lib/analysis/usage.h"

#include <math.h>

/* With less of its time its own, a line only passes on the gain of what it calls. */
#define LEAST_OWN_SHARE 0.2
/* "Make main faster" comes true, but tells nobody where to look. */
#define WHOLE_PROGRAM 0.95

void usage_add(struct usage *sum, const struct usage *usage)
{
	sum->samples += usage->samples;
	sum->own += usage->own;
	sum->total += usage->total;
	sum->kernel += usage->kernel;
	sum->spun += usage->spun;
	sum->held += usage->held;
	sum->own_wait += usage->own_wait;
	sum->total_wait += usage->total_wait;
	sum->idle += usage->idle;
	sum->calm += usage->calm;
}

static uint64_t part_of(const struct trace *trace, uint64_t amount)
{
	return trace->client ? (uint64_t)(trace_part(trace, amount) + 0.5) : amount;
}

void usage_add_trace(struct usage *usage, const struct trace *trace, bool is_own)
{
	const struct amounts *amounts = &trace->stack->amounts;
	const enum activity activity = trace->stack->stage->activity;
	const uint64_t time = part_of(trace, amounts->time), own = is_own ? time : 0;

	if (activity == ACTIVITY_IDLE) {
		usage->idle += time;
		return;
	}
	usage->calm += (uint64_t)fmin(trace_calm(trace) + 0.5, 0x1p63);
	if (activity == ACTIVITY_WAITING) {
		usage->total_wait += time;
		usage->own_wait += own;
		return;
	}
	usage->samples += is_own ? part_of(trace, amounts->samples) : 0;
	usage->total += time;
	usage->own += own;
	usage->kernel += part_of(trace, amounts->kernel);
	usage->spun += activity == ACTIVITY_SPINNING ? time : 0;
	usage->held += activity == ACTIVITY_HOLDING ? time : 0;
}

/* Boyer and Moore's vote, in which a majority always wins. */
struct ballot {
	const void *leader;
	double lead;
};

/* What is kept for each subject on the way. */
struct charge {
	const struct trace *last; /* a recursive call puts it on a stack twice */
	const struct subject *subject;
	struct ballot next, thread; /* the line or function that it leads to, and where it runs */
	bool is_entry, is_asked_for;
};

struct charging {
	struct subject_total *totals;
	struct charge *charges;
};

static void vote(struct ballot *ballot, const void *choice, double time)
{
	ballot->lead += ballot->leader == choice ? time : -time;
	if (ballot->lead < 0)
		*ballot = (struct ballot){ choice, -ballot->lead };
}

/* `deeper` is the subject of its kind that was charged before it, or NULL if it is the owner. */
static struct charge *charge_code(const struct charging *charging, const struct trace *trace,
				  const struct subject *code, const struct subject *deeper,
				  uint32_t text)
{
	struct charge *charge = &charging->charges[code->index];
	const double time = trace_part(trace, trace->stack->amounts.time);

	if (charge->last == trace)
		return charge;
	charge->last = trace;
	charge->subject = code;
	charging->totals[code->index].text = text;
	usage_add_trace(&charging->totals[code->index].usage, trace, !deeper);
	vote(&charge->next, deeper, time);
	vote(&charge->thread, trace->stack->stage->thread, time);
	return charge;
}

static void charge_walk(const struct charging *charging, struct traces *traces,
			const struct trace *trace, const struct walk *walk)
{
	const struct subject *line = NULL, *function = NULL;
	const bool has_under =
		traces->view_lens.focus->under.count || traces->run_lens.focus->under.count;

	for (size_t i = 0; i < walk->beneath; i++) {
		const struct frame *frame = walk->frames[i];

		if (frame->line)
			charge_code(charging, trace, frame->line, line, frame->line_text);
		if (frame->function) {
			struct charge *charge = charge_code(charging, trace, frame->function,
							    function, frame->function_text);

			charge->is_entry |= i + 1 == walk->count &&
					    frame->name == trace->stack->stage->thread->entry;
			charge->is_asked_for |= has_under && i + 1 == walk->beneath;
		}
		line = frame->line ?: line;
		function = frame->function ?: function;
	}
	EACH (set, &traces->sets)
		EACH (member, &(*set)->members)
			if (charging->charges[(*member)->index].last == trace)
				charge_code(charging, trace, *set, NULL, 0);
}

static bool is_redundant(const struct charging *charging, const struct charge *charge, double cpu)
{
	const struct usage *usage = &charging->totals[charge->subject->index].usage;
	const double time = (double)usage_time(usage), own = (double)(usage->own + usage->own_wait);
	const struct subject *next = charge->next.leader;
	const bool is_whole = (double)usage->total >= WHOLE_PROGRAM * cpu;
	const bool is_wrapper =
		own < LEAST_OWN_SHARE * time && next && charge->next.lead >= 0.8 * time &&
		0.9 * (double)usage_time(&charging->totals[next->index].usage) <= time;

	if (charge->subject->kind == SUBJECT_FUNCTION)
		return !charge->is_asked_for &&
		       (is_wrapper || (2 * own < time && (is_whole || charge->is_entry)));
	return is_wrapper || (own < LEAST_OWN_SHARE * time && is_whole);
}

void usage_add_traces(struct traces *traces, struct subject_total *totals, size_t count)
{
	AUTO_FREE struct charge *charges = allocate(count, sizeof *charges);
	AUTO_FREE struct walk *walk = NEW(struct walk);
	const struct charging charging = { totals, charges };
	struct usage all = { 0 };

	EACH (trace, &traces->list) {
		const struct stage *stage = trace->stack->stage;

		if (!trace->is_shown)
			continue;
		usage_add_trace(&totals[stage->subject->index].usage, trace, true);
		usage_add_trace(&totals[stage->thread->subject->index].usage, trace, true);
		if (stage->activity == ACTIVITY_IDLE || stage->thread->is_load)
			continue;
		usage_add_trace(&all, trace, true);
		trace_walk(traces, trace, AS_SHOWN, walk);
		charge_walk(&charging, traces, trace, walk);
		if (walk->count == 0 && activity_uses_cpu(stage->activity))
			totals[stage->thread->subject->index].outside +=
				part_of(trace, trace->stack->amounts.time);
	}
	for (size_t i = 0; i < count; i++) {
		totals[i].thread = charges[i].thread.leader;
		totals[i].is_redundant = charges[i].subject &&
					 is_redundant(&charging, &charges[i], (double)all.total);
	}
}
