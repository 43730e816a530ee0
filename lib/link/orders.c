/* Orders, their outcomes, and the state of a node. */
#include "lib/link/protocol.h"

#include "lib/base/clock.h"

#include <math.h>
#include <sys/param.h>

/* No honest figure is larger, and no sum over all nodes can wrap. */
#define LARGEST (UINT64_C(1) << 44)
#define LONGEST_GAP (60.0 * SECOND)

enum { MOST_POINTS = 2048, MOST_FIXED = 4096 };

static uint64_t read_amount(struct record *record, const char *key)
{
	const uint64_t amount = record_count(record, key, OPTIONAL);

	return MIN(amount, LARGEST);
}

static double read_between(struct record *record, const char *key, double least, double most)
{
	return fmin(fmax(record_real(record, key, OPTIONAL), least), most);
}

static void put_point_name(FILE *out, const struct point *point)
{
	put_text(out, "name", point->name);
	put_text(out, "kind", point_kind_name(point->kind));
}

struct point read_point_name(struct record *record)
{
	return (struct point){ record_name(record, "name", REQUIRED),
			       .kind = strcmp(record_text(record, "kind") ?: "", "latency") == 0 ?
					       POINT_LATENCY :
					       POINT_THROUGHPUT };
}

struct histogram *read_latencies(struct record *record)
{
	const char *text = record_text(record, "latencies");
	AUTO_FREE bin_list bins = { 0 };
	struct bin_range range;

	if (!text || !bins_parse(&bins, text, &range))
		return NULL;

	struct histogram *histogram = NEW(struct histogram);

	histogram_merge(histogram, &bins, range);
	return histogram;
}

static void write_code(struct text *text, const struct subject *code)
{
	FILE *out = begin_line(text, "code");

	put_text(out, "location", code->location);
	put_text(out, "function", code->function);
	put_count(out, "is-function", code->kind == SUBJECT_FUNCTION);
	end_line(out);
}

static void read_code(struct record *record, struct profile *profile, subject_list *list)
{
	const char *location = record_name(record, "location", REQUIRED);
	const bool is_function = record_count(record, "is-function", OPTIONAL);

	if (location && list->count < MOST_FIXED)
		PUSH(list,
		     profile_subject(profile, location, record_name(record, "function", OPTIONAL),
				     is_function ? SUBJECT_FUNCTION : SUBJECT_LINE));
}

void node_state_clear(struct node_state *state)
{
	CLEAR(&state->paces);
	CLEAR(&state->fixed);
}

void write_state(struct text *text, const struct node_state *state)
{
	FILE *out = begin_line(text, "state");

	put_count(out, "echo", state->echo);
	put_count(out, "ready", state->is_ready);
	put_count(out, "period", state->period);
	put_count(out, "visits", state->visits);
	put_count(out, "fixed", state->has_fixed);
	end_line(out);
	EACH (pace, &state->paces) {
		put_point_name(begin_line(text, "pace"), &pace->point);
		put_real(out, "gap", pace->gap, 1);
		put_real(out, "tail", pace->tail, 0);
		end_line(out);
	}
	EACH (code, &state->fixed)
		write_code(text, *code);
}

struct error *read_state(char *text, struct profile *profile, struct node_state *state)
{
	struct record record = { 0 };

	node_state_clear(state);
	while (!record.error && next_record(&text, &record)) {
		if (record_is(&record, "state")) {
			state->echo = record_count(&record, "echo", OPTIONAL);
			state->is_ready = record_count(&record, "ready", OPTIONAL);
			state->period = (uint64_t)read_between(&record, "period", 0, SECOND / 10.0);
			state->visits = read_amount(&record, "visits");
			state->has_fixed = record_count(&record, "fixed", OPTIONAL);
		} else if (record_is(&record, "pace") && state->paces.count < MOST_POINTS) {
			PUSH(&state->paces,
			     (struct pace){ read_point_name(&record),
					    read_between(&record, "gap", 1, LONGEST_GAP),
					    read_between(&record, "tail", 0, LONGEST_GAP) });
		} else if (record_is(&record, "code")) {
			read_code(&record, profile, &state->fixed);
		}
	}
	return record.error;
}

static void write_threads(struct text *text, const struct subject *subject)
{
	const struct thread_kind *thread = subject->thread;
	FILE *out = begin_line(text, "threads");

	put_text(out, "service", thread->service);
	put_text(out, "program", thread->program);
	put_text(out, "entry", thread->entry);
	put_text(out, "name", thread->name);
	put_count(out, "load", thread->is_load);
	if (subject->stage) {
		put_text(out, "activity", activity_name(subject->stage->activity));
		put_text(out, "step", subject->stage->step);
	}
	end_line(out);
}

/* NULL if the record has a fault. */
static const struct subject *read_threads(struct record *record, struct profile *profile)
{
	const struct thread_kind like = { record_name(record, "program", REQUIRED),
					  record_name(record, "entry", REQUIRED),
					  record_name(record, "name", OPTIONAL),
					  record_count(record, "load", OPTIONAL),
					  .service = record_name(record, "service", OPTIONAL) };
	const enum activity activity = activity_named(record_text(record, "activity") ?: "");

	if (record->error)
		return NULL;

	const struct thread_kind *thread = profile_thread(profile, like);

	if (!activity_can_be_sped_up(activity))
		return thread->subject;
	return profile_stage(profile,
			     (struct stage){ thread, activity,
					     .step = record_name(record, "step", OPTIONAL) })
		->subject;
}

void write_order(struct text *text, uint64_t serial, const struct order *order)
{
	const struct subject *subject = order->subject;
	FILE *out = begin_line(text, "order");

	put_count(out, "serial", serial);
	put_count(out, "purpose", order->kind);
	put_count(out, "speedup", order->speedup);
	put_real(out, "dilation", order->dilation, 6);
	put_count(out, "length", order->length);
	put_count(out, "visits", order->visits_needed);
	if (order->kind != ORDER_REST)
		put_point_name(out, &order->pace);
	end_line(out);
	if (!subject)
		return;
	if (subject->thread)
		write_threads(text, subject);
	if (subject->code)
		write_code(text, subject->code);
	EACH (member, &subject->members)
		write_code(text, *member);
}

static struct order read_terms(struct record *record)
{
	const uint64_t kind = record_count(record, "purpose", REQUIRED);

	if (kind == ORDER_REST || kind >= ORDER_KINDS)
		return (struct order){ ORDER_REST };
	return (struct order){ kind,
			       NULL,
			       (int)read_between(record, "speedup", 0, MOST_JOINED_SPEEDUP),
			       read_between(record, "dilation", 0, MOST_JOINED_SPEEDUP / 100.0),
			       read_point_name(record),
			       read_amount(record, "length"),
			       read_amount(record, "visits") };
}

struct error *read_order(char *text, struct profile *profile, uint64_t *serial, struct order *order)
{
	AUTO_FREE subject_list code = { 0 };
	const struct subject *whole = NULL;
	struct record record = { 0 };

	*order = (struct order){ ORDER_REST };
	while (!record.error && next_record(&text, &record)) {
		if (record_is(&record, "order")) {
			*serial = record_count(&record, "serial", REQUIRED);
			*order = read_terms(&record);
		} else if (record_is(&record, "threads")) {
			whole = read_threads(&record, profile);
		} else if (record_is(&record, "code")) {
			read_code(&record, profile, &code);
		}
	}
	order->subject = !code.count ? whole :
			 whole	     ? profile_path(profile, code.items[0], whole->thread) :
				       profile_set(profile, &code);
	return record.error;
}

static void write_passage(struct text *text, const struct passage *passage)
{
	const struct measurement *measurement = &passage->measurement;
	FILE *out = begin_line(text, "passage");

	put_point_name(out, &passage->point);
	put_count(out, "aligned", measurement->is_aligned);
	put_count(out, "visits", measurement->visits);
	put_unless_zero(out, "departures", measurement->departures);
	put_real(out, "in-flight", measurement->in_flight, 9);
	put_count(out, "work", (uint64_t)measurement->work);
	put_count(out, "team-work", (uint64_t)measurement->team_work);
	if (passage->latencies)
		put_latencies(out, passage->latencies);
	end_line(out);
}

static struct passage read_passage(struct record *record)
{
	return (struct passage){ read_point_name(record),
				 { .is_aligned = record_count(record, "aligned", OPTIONAL),
				   .visits = read_amount(record, "visits"),
				   .departures = read_amount(record, "departures"),
				   .in_flight =
					   (float)read_between(record, "in-flight", 0, LARGEST),
				   .work = (float)read_amount(record, "work"),
				   .team_work = (float)read_amount(record, "team-work") },
				 read_latencies(record) };
}

void write_answer(struct text *text, const struct answer *answer)
{
	const struct outcome *outcome = &answer->outcome;
	const struct experiment *experiment = &outcome->experiment;
	FILE *out = begin_line(text, "outcome");

	put_count(out, "serial", answer->serial);
	put_unless_zero(out, "dropped", answer->is_dropped);
	put_unless_zero(out, "has-subject", answer->has_subject);
	put_unless_zero(out, "wall", outcome->wall);
	put_unless_zero(out, "duration", experiment->duration);
	put_unless_zero(out, "hand-offs", outcome->handoffs);
	put_unless_zero(out, "credited", experiment->credited);
	put_unless_zero(out, "selected-time", experiment->selected_time);
	put_unless_zero(out, "selected-samples", experiment->selected_samples);
	end_line(out);
	EACH (passage, &outcome->passages)
		write_passage(text, passage);
}

static void read_outcome(struct record *record, struct answer *answer)
{
	struct outcome *outcome = &answer->outcome;

	answer->serial = record_count(record, "serial", REQUIRED);
	answer->is_dropped = record_count(record, "dropped", OPTIONAL);
	answer->has_subject = record_count(record, "has-subject", OPTIONAL);
	outcome->wall = read_amount(record, "wall");
	outcome->handoffs = read_amount(record, "hand-offs");
	outcome->experiment = (struct experiment){
		.duration = read_amount(record, "duration"),
		.credited = read_amount(record, "credited"),
		.selected_time = read_amount(record, "selected-time"),
		.selected_samples = (uint32_t)read_between(record, "selected-samples", 0, 1e6),
	};
}

struct error *read_answer(char *text, struct answer *answer)
{
	struct record record = { 0 };

	while (!record.error && next_record(&text, &record)) {
		if (record_is(&record, "outcome"))
			read_outcome(&record, answer);
		else if (record_is(&record, "passage") &&
			 answer->outcome.passages.count < MOST_POINTS)
			PUSH(&answer->outcome.passages, read_passage(&record));
	}
	return record.error;
}
