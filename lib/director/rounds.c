/* Carries the director's orders to the nodes, and their outcomes back. */
#include "lib/director/blend.h"
#include "lib/director/hub_state.h"

#include <math.h>
#include <sys/param.h>

#define TIME_TO_ANSWER (5 * SECOND)
#define TIME_TO_LEAVE (1500 * MILLISECOND)
#define ABSENT_FOR (2 * SECOND)
/* Joined programs are sampled faster, but their queues settle no sooner. */
#define USUAL_PERIOD (4 * MILLISECOND)

/* A node gives an experiment up after 12 lengths in one phase, and may settle for 10. */
enum { LENGTHS_TO_ANSWER = 40, GAUGINGS_AFTER_LOSS = 5 };

static void broadcast(struct hub *hub, enum message_kind kind, struct text *text, bool to_all)
{
	AUTO_FREE char *data = text_finish(text);

	EACH (peer, &hub->peers)
		if (to_all ? (*peer)->living : (*peer)->present)
			link_say(&(*peer)->link, ALL_NODES, kind, data);
}

static void begin_round(struct hub *hub, enum round round, uint64_t patience)
{
	hub->round = round;
	hub->serial++;
	hub->give_up = clock_now() + patience;
	hub->awaited = 0;
	EACH (node, &hub->nodes) {
		(*node)->is_awaited = (*node)->presence == NODE_PRESENT;
		hub->awaited += (*node)->is_awaited;
	}
}

static void rest(struct hub *hub)
{
	struct text text = { 0 };

	begin_round(hub, ROUND_NONE, 0);
	if (hub->order.kind == ORDER_REST)
		return;
	hub->order = (struct order){ ORDER_REST };
	write_order(&text, hub->serial, &hub->order);
	broadcast(hub, MESSAGE_ORDER, &text, true);
}

static void give_order(struct hub *hub, struct order order)
{
	struct text text = { 0 };

	/* Its first quarter, which is dropped, must outlast the order's way to the farthest node.
	 */
	EACH (node, &hub->nodes)
		if ((*node)->presence == NODE_PRESENT)
			order.length = MAX(order.length, 4 * (*node)->round_trip);
	if (order.kind == ORDER_BASELINE || order.kind == ORDER_TRIAL) {
		order.dilation = hub->dilation;
		order.speedup = MIN(order.speedup, (int)lround(100 * hub->dilation));
	}
	hub->order = order;
	begin_round(hub, ROUND_EXPERIMENT, TIME_TO_ANSWER + LENGTHS_TO_ANSWER * order.length);
	write_order(&text, hub->serial, &order);
	broadcast(hub, MESSAGE_ORDER, &text, false);
}

static bool may_be_running(const void *context, const struct subject *subject, bool lately)
{
	const struct hub *hub = context;
	const uint64_t *until = table_get(&hub->absent, KEY(subject), 0);

	(void)lately;
	return !until || clock_now() > *until;
}

static void add_pace(pace_list *paces, const struct pace *pace)
{
	EACH (known, paces) {
		if (are_same_point(&known->point, &pace->point)) {
			known->gap = fmax(known->gap, pace->gap);
			known->tail = fmax(known->tail, pace->tail);
			return;
		}
	}
	PUSH(paces, *pace);
}

static double outside_share(const struct hub *hub)
{
	return gauge_outside_share(&hub->gauge, &hub->baseline.pace, hub->dilation);
}

static struct survey survey_of(const struct hub *hub)
{
	struct survey survey = { .stock = { may_be_running, hub },
				 .sampled = hub_elapsed(hub),
				 .slack = outside_share(hub) * hub->dilation };

	EACH (node, &hub->nodes) {
		if ((*node)->presence != NODE_PRESENT)
			continue;
		EACH (pace, &(*node)->state.paces)
			add_pace(&survey.paces, pace);
		survey.period = MAX(survey.period, (*node)->state.period);
	}
	/* A dilated thread takes longer for all that it does. */
	survey.period = (uint64_t)((double)MAX(survey.period, USUAL_PERIOD) / (1 - hub->dilation));
	return survey;
}

static bool are_all_ready(const struct hub *hub)
{
	EACH (node, &hub->nodes)
		if ((*node)->presence == NODE_SILENT ||
		    ((*node)->presence == NODE_PRESENT && !(*node)->state.is_ready))
			return false;
	return true;
}

static bool open_pair(struct hub *hub)
{
	if (clock_now() < hub->quiet_until || !are_all_ready(hub))
		return false;

	AUTO(survey_clear) struct survey survey = survey_of(hub);
	struct order order = director_open_pair(&hub->director, &survey);

	if (order.kind == ORDER_REST)
		return false;
	hub->baseline = order;
	if (gauge_is_due(&hub->gauge, &order.pace))
		order.kind = ORDER_GAUGE;
	give_order(hub, order);
	return true;
}

static void ask_for_records(struct hub *hub)
{
	struct text text = { 0 };

	rest(hub);
	begin_round(hub, ROUND_FLUSH, TIME_TO_ANSWER);
	fprintf(text_stream(&text), "%ju", (uintmax_t)hub->serial);
	broadcast(hub, MESSAGE_FLUSH, &text, false);
}

static void begin_next(struct hub *hub)
{
	if (hub->began && (clock_now() >= hub->director.review_due || hub->viewer >= 0))
		ask_for_records(hub);
	else if (!open_pair(hub))
		rest(hub);
}

static subject_list fixed_subjects(struct hub *hub)
{
	const bool had_fixed = hub->has_fixed;
	struct table seen = { 0 };
	subject_list fixed = { 0 };

	EACH (node, &hub->nodes) {
		hub->has_fixed |= (*node)->state.has_fixed;
		EACH (subject, &(*node)->state.fixed)
			if (!table_get(&seen, KEY(*subject), 0))
				table_set(&seen, KEY(*subject), 0, *PUSH(&fixed, *subject));
	}
	table_clear(&seen, NULL);
	if (hub->has_fixed && !had_fixed)
		put_end(recorder_begin_note(&hub->recorder, "fixed"), hub->recorder.run);
	return fixed;
}

static void review(struct hub *hub)
{
	AUTO_FREE subject_list fixed = fixed_subjects(hub);
	const uint64_t began = clock_now();

	summary_write(hub);
	director_review(&hub->director, hub->has_fixed ? &fixed : NULL);
	hub->director.review_due = MAX(hub->director.review_due, clock_now() + HEARTBEAT);
	/* It was we who did not listen. */
	EACH (node, &hub->nodes)
		(*node)->heard += clock_now() - began;
	hub->round = ROUND_NONE;
	open_pair(hub);
}

static bool misses_lost_program(const struct hub *hub)
{
	EACH (service, &hub->services)
		if ((*service)->missing)
			return gauge_count(&hub->gauge, &hub->order.pace) < GAUGINGS_AFTER_LOSS ||
			       gauge_has_more_outside(&hub->gauge, &hub->baseline.pace,
						      hub->dilation);
	return false;
}

static bool has_subject(struct hub *hub)
{
	EACH (node, &hub->nodes)
		if ((*node)->presence == NODE_PRESENT && (*node)->answer.has_subject)
			return true;

	uint64_t *until = table_ensure(&hub->absent, KEY(hub->order.subject), 0, sizeof *until);

	*until = clock_now() + ABSENT_FOR;
	return false;
}

/* Returns whether the pair goes on. */
static bool record(struct hub *hub, struct outcome *outcome)
{
	struct order order = hub->order;

	if (order.kind == ORDER_BASELINE)
		gauge_note_baseline(&hub->gauge, &order, outcome);
	if (order.kind == ORDER_BASELINE && (misses_lost_program(hub) || !has_subject(hub)))
		return false;
	if (order.kind == ORDER_BASELINE || order.kind == ORDER_TRIAL)
		gauge_correct(&hub->gauge, &order, outcome);
	if (order.kind == ORDER_BASELINE) {
		hub->calm_duration += outcome->experiment.duration;
		hub->handoffs += outcome->handoffs;
	}
	if (order.kind == ORDER_CHECK)
		gauge_correct_check(&hub->gauge, &order, outcome);
	/* A probe slows only what is inside. */
	if (order.kind == ORDER_PROBE)
		order.dilation = 1 - 1 / (1 + fmax(1 - outside_share(hub), 0.1) * order.dilation /
						      (1 - order.dilation));
	director_record(&hub->director, &order, outcome);
	return true;
}

static bool gather(const struct hub *hub, struct outcome *outcome)
{
	AUTO_FREE outcome_list parts = { 0 };

	EACH (node, &hub->nodes)
		if ((*node)->presence == NODE_PRESENT)
			PUSH(&parts, &(*node)->answer.outcome);
	return blend_outcomes(&hub->order, &parts, outcome);
}

static void conclude(struct hub *hub)
{
	AUTO(outcome_clear) struct outcome outcome = { 0 };
	const bool is_whole = gather(hub, &outcome);
	struct order next = { ORDER_REST };

	if (is_whole && hub->order.kind == ORDER_GAUGE) {
		gauge_note_plain(&hub->gauge, &outcome);
		next = hub->baseline;
	} else if (is_whole && record(hub, &outcome)) {
		AUTO(survey_clear) struct survey survey = survey_of(hub);

		next = director_follow(&hub->director, &hub->order, &survey);
	}
	if (next.kind == ORDER_REST)
		begin_next(hub);
	else
		give_order(hub, next);
}

static void advance(struct hub *hub)
{
	if (hub->round == ROUND_EXPERIMENT)
		conclude(hub);
	else if (hub->round == ROUND_FLUSH)
		review(hub);
}

void rounds_release(struct hub *hub, struct node *node)
{
	if (!node->is_awaited)
		return;
	node->is_awaited = false;
	if (--hub->awaited == 0)
		advance(hub);
}

void rounds_interrupt(struct hub *hub, uint64_t pause)
{
	hub->quiet_until = MAX(hub->quiet_until, clock_now() + pause);
	if (hub->round != ROUND_EXPERIMENT)
		return;
	hub->dropped++;
	rest(hub);
}

void rounds_tick(struct hub *hub, uint64_t now)
{
	AUTO(survey_clear) struct survey survey = survey_of(hub);

	hub->unvisited +=
		hub->began && !survey.paces.count ? now - MAX(hub->ticked, hub->began) : 0;
	EACH (node, &hub->nodes)
		if ((*node)->presence == NODE_PRESENT && !(*node)->state.is_ready)
			(*node)->unready += now - hub->ticked;
	hub->ticked = now;
	if (hub->round == ROUND_NONE)
		begin_next(hub);
	else if (hub->round == ROUND_EXPERIMENT && now > hub->give_up)
		rounds_interrupt(hub, 0);
	else if (hub->round == ROUND_FLUSH && (now > hub->give_up || !hub->awaited))
		review(hub);
}

void rounds_end(struct hub *hub)
{
	if (hub->round == ROUND_END)
		return;
	rest(hub);
	begin_round(hub, ROUND_END, TIME_TO_LEAVE);
	broadcast(hub, MESSAGE_END, &(struct text){ 0 }, true);
}
