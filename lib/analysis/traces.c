#include "lib/analysis/traces.h"

/* Threads that wait for a pool for less of its working time are not what it works for. */
#define LEAST_AWAITED 0.3
/* A client with less of the waiting gets none of the work. */
#define LEAST_CLIENT 0.03

static void walk_stack(struct traces *traces, const struct run_samples *samples,
		       const struct stack *stack, enum aspect aspect, struct walk *walk)
{
	struct lens *view = &traces->view_lens;
	struct lens *under = view->focus->under.count ? view : &traces->run_lens;
	const bool has_under = aspect == AS_SHOWN && under->focus->under.count;
	const bool has_excluded = aspect == AS_SHOWN && view->focus->excluded.count;

	for (uint32_t level = 0; level < stack->depth; level++) {
		const struct site *site = stack_site(samples, stack, level);

		for (uint32_t inlined = 0; inlined < site->frame_count; inlined++) {
			const struct frame *frame = site_frame(samples, site, inlined);

			if ((!frame->line && !frame->function) ||
			    (has_excluded && lens_excludes(view, site, frame)))
				walk->callee = walk->count ? walk->callee : frame->name;
			else if (walk->count < LONGEST_WALK)
				walk->frames[walk->count++] = frame;
			/* The time of a function outside the scope is its caller's. */
			if (!has_under || lens_is_under(under, frame))
				walk->beneath = has_under && walk->count == 0 ? 1 : walk->count;
		}
	}
}

void trace_walk(struct traces *traces, const struct trace *trace, enum aspect aspect,
		struct walk *walk)
{
	walk->count = walk->beneath = 0;
	walk->callee = NULL;
	walk_stack(traces, trace->samples, trace->stack, aspect, walk);
	if (aspect == AS_SHOWN && trace->client)
		walk_stack(traces, trace->samples, trace->client, aspect, walk);
	walk->beneath = walk->beneath < walk->count ? walk->beneath : walk->count;
}

/* A line at which other threads wait for a pool. */
struct client {
	const struct frame *frame;
	const struct stack *stack; /* the one there with the most time */
	double time;
};

typedef VECTOR(struct client) client_list;

static void add_client(client_list *clients, const struct frame *frame, const struct stack *stack)
{
	struct client *client = NULL;

	EACH (known, clients)
		client = known->frame == frame ? known : client;
	client = client ?: PUSH(clients, (struct client){ frame, stack, 0 });
	client->time += (double)stack->amounts.time;
	if (stack->amounts.time > client->stack->amounts.time)
		client->stack = stack;
}

/* Their times are shares that add up to 1. None if the pool is not worked for. */
static client_list find_clients(struct traces *traces, const struct run_samples *samples,
				const struct run_thread *pool, struct walk *walk)
{
	AUTO_FREE client_list all = { 0 };
	client_list clients = { 0 };
	double worked = 0, awaited = 0, kept = 0;

	EACH (stack, &samples->stacks) {
		if (stack->stage->thread == pool->kind &&
		    activity_can_be_sped_up(stack->stage->activity))
			worked += (double)stack->amounts.time;
		if (stack->stage->waker != pool->kind || stack->stage->thread == pool->kind)
			continue;
		trace_walk(traces, &(struct trace){ samples, .stack = stack }, AS_SELECTED, walk);
		if (walk->count) {
			add_client(&all, walk->frames[0], stack);
			awaited += (double)stack->amounts.time;
		}
	}
	EACH (client, &all)
		if (client->time > LEAST_CLIENT * awaited &&
		    awaited * pool->count > LEAST_AWAITED * worked)
			kept += PUSH(&clients, *client)->time;
	EACH (client, &clients)
		client->time /= kept;
	return clients;
}

static bool is_in_focus(struct lens *lens, const struct trace *trace, const struct stack *client)
{
	return lens_has_thread(lens, trace->stack->stage->thread) &&
	       (lens_has_stack(lens, trace->samples, trace->stack) ||
		(client && lens_has_stack(lens, trace->samples, client)));
}

static void add_trace(struct traces *traces, struct trace trace)
{
	trace.is_selectable = is_in_focus(&traces->run_lens, &trace, NULL);
	trace.is_shown =
		trace.is_selectable && is_in_focus(&traces->view_lens, &trace, trace.client);
	traces->shows_what_is_selected &= !trace.client;
	PUSH(&traces->list, trace);
}

static float absence_of(const struct run *run, const struct thread_kind *thread)
{
	const struct run_service *service =
		thread->service ? run_service(run, thread->service) : NULL;

	return service && service->calm_duration ?
		       (float)run->calm_duration / (float)service->calm_duration - 1 :
		       0;
}

static void add_run(struct traces *traces, const struct run *run, bool is_rated, struct walk *walk)
{
	const struct run_samples *samples = &run->sampled;
	struct table pools = { 0 };

	EACH (thread, &samples->threads) {
		if (thread->kind->is_pool && !table_get(&pools, KEY(thread->kind), 0)) {
			client_list *clients =
				table_ensure(&pools, KEY(thread->kind), 0, sizeof *clients);

			*clients = find_clients(traces, samples, thread, walk);
		}
	}
	EACH (stack, &samples->stacks) {
		const client_list *clients = table_get(&pools, KEY(stack->stage->thread), 0);
		const float absence = absence_of(run, stack->stage->thread);

		if (stack->amounts.time == 0)
			continue;
		if (!clients || !clients->count || stack->stage->activity == ACTIVITY_IDLE) {
			add_trace(traces, (struct trace){ samples, stack, NULL, 1, absence,
							  .is_rated = is_rated });
			continue;
		}
		EACH (client, clients)
			add_trace(traces, (struct trace){ samples, stack, client->stack,
							  (float)client->time, absence,
							  .is_rated = is_rated });
	}
	table_clear(&pools, free_vector);
}

struct traces traces_gather(const struct profile *profile, const bool *included,
			    const struct run *newest, const struct focus *view)
{
	struct traces traces = { .run_lens.focus = &newest->focus, .view_lens.focus = view };
	AUTO_FREE struct walk *walk = NEW(struct walk);

	traces.shows_what_is_selected =
		!focus_narrows(view) && !view->excluded.count && !newest->focus.under.count;
	EACH (subject, &profile->subjects)
		if ((*subject)->kind == SUBJECT_SET)
			PUSH(&traces.sets, *subject);
	EACH (run, &profile->runs)
		if (included[(*run)->index])
			add_run(&traces, *run, (*run)->scope == newest->scope, walk);
	return traces;
}

void traces_clear(struct traces *traces)
{
	CLEAR(&traces->list);
	CLEAR(&traces->sets);
	lens_clear(&traces->run_lens);
	lens_clear(&traces->view_lens);
}
