/* A session that is one node of several, and runs the experiments that their director orders. */
#include "lib/session/state.h"

#include "config.h"
#include "lib/control/selection.h"
#include "lib/director/hub.h"
#include "lib/link/protocol.h"
#include "lib/linux/job.h"

#include <limits.h>

#define TIME_TO_ANSWER (10 * SECOND)

static void say_hello(struct session *session, const char *command, pid_t present)
{
	const struct job job =
		present && !session->segment.plan->debugged ? (struct job){ 0 } : job_of_launcher();
	AUTO_FREE char *first_word = must_exist(strndup(command, strcspn(command, " ")));
	AUTO_FREE char *name = present ? thread_name(present) : copy_string(path_base(first_word));
	char host[HOST_NAME_MAX + 1] = "";
	struct text text = { 0 };

	gethostname(host, sizeof host - 1);
	write_hello(&text, &(struct hello){ LINK_PROTOCOL, PACKAGE_VERSION, name, command, host,
					    session->options.service, job.rank, job.ranks });
	uplink_send(session, MESSAGE_HELLO, &text);
}

static struct error *await_welcome(struct session *session)
{
	const struct message reply =
		uplink_await(session, MESSAGE_WELCOME, MESSAGE_REFUSAL, TIME_TO_ANSWER);
	AUTO_FREE char *text = reply.data;

	if (!text)
		return error_advise(
			error_new("the coz that directs %s does not answer", session->options.join),
			"It may be stopped, or just ending. Let it go on, or choose another name.");
	return reply.kind == MESSAGE_WELCOME ? read_welcome(text, &session->options) :
					       error_from_message(text);
}

struct error *member_join(struct session *session, const char *command, pid_t present)
{
	struct member *member = &session->member;
	struct options *options = &session->options;
	const char *own_output = options->output;
	const bool is_overruled = options_concern_the_whole(options);
	struct joining joining = { -1, -1 };

	if (!session->uplink.has_gateway) {
		TRY(hub_join(options, command, &joining));
		uplink_open(session, joining.channel, 1);
	}
	*member = (struct member){ .copy = joining.copy, .is_first = joining.copy >= 0 };
	say_hello(session, command, present);
	TRY(await_welcome(session));
	member->standing = JOINED;
	session->uplink.heartbeat = clock_now();
	if (member->is_first)
		options->output = own_output;
	if (member->is_first || session->uplink.has_gateway || job_of_launcher().ranks)
		return NULL;
	session_notify(session, error_new("joined %s as %s; the profile goes to %s", options->join,
					  options->service, options->output));
	if (is_overruled)
		session_notify(session, options_overruled());
	return NULL;
}

static bool is_ready(struct session *session, uint64_t now)
{
	return !session->stops.is_stopped && session_has_waited(session) &&
	       (session->experiments.phase != PHASE_RESTING ?
			!budget_is_overdrawn(&session->experiments.budget, &session->segment,
					     &session->options, now) :
			budget_allows(&session->experiments.budget, &session->segment,
				      &session->options, now));
}

static void tell_state(struct session *session, uint64_t echo)
{
	const uint64_t now = clock_now();
	AUTO(node_state_clear)
	struct node_state state = { echo,
				    is_ready(session, now),
				    session->segment.plan->period,
				    points_visits(&session->points),
				    experiments_paces(&session->experiments, now),
				    .has_fixed = session->options.fixed.count };
	struct text text = { 0 };

	if (state.has_fixed)
		state.fixed = sites_fixed(&session->sites);
	write_state(&text, &state);
	uplink_send(session, MESSAGE_STATE, &text);
}

static struct error *hear_ping(struct session *session, char *text)
{
	struct member *member = &session->member;
	struct record record;

	if (!next_record(&text, &record))
		return record.error;
	session->uplink.heartbeat = clock_now();
	free(member->status);
	member->status = copy_string(record_text(&record, "status") ?: "");
	member->is_settled = record_count(&record, "settled", OPTIONAL);
	if (session->state == SESSION_RUNNING)
		tell_state(session, record_count(&record, "time", OPTIONAL));
	return record.error;
}

static void answer(struct session *session, const struct answer *answer)
{
	struct text text = { 0 };

	write_answer(&text, answer);
	uplink_send(session, MESSAGE_OUTCOME, &text);
}

static struct error *hear_order(struct session *session, char *text)
{
	struct member *member = &session->member;
	struct order order;

	TRY(read_order(text, &session->recorder.profile, &member->serial, &order));
	member->is_engaged = order.kind != ORDER_REST;
	if (session->state != SESSION_RUNNING || session->stops.is_stopped)
		order = (struct order){ ORDER_REST };
	/* The last experiment's samples are booked, and these are nobody's. */
	collector_book(&session->collector, OUTSIDE_EXPERIMENTS);
	experiments_begin(&session->experiments, &order);
	return NULL;
}

static void hear_flush(struct session *session, const char *serial)
{
	session->processes.have_used_io_uring |= processes_use_io_uring(&session->processes);
	session_write_totals(session);
	answer(session, &(struct answer){ .serial = strtoull(serial, NULL, 10) });
}

static void part(struct session *session, const char *why)
{
	struct member *member = &session->member;

	member->standing = PARTED;
	session_stand_down(session);
	if (!job_of_launcher().ranks)
		session_notify(session,
			       error_new("the profile %s %s; the program goes on unprofiled",
					 session->options.join, why));
}

static void hear_end(struct session *session)
{
	experiments_abandon(&session->experiments);
	session_flush(session);
	session_diagnose(session);
	uplink_end_run(session);
	uplink_say(session, MESSAGE_LEAVE, "");
	part(session, "has ended");
}

void member_hear(struct session *session, const struct message *message)
{
	struct error *error = NULL;

	if (session->member.standing != JOINED)
		return;
	if (message->kind == MESSAGE_PING)
		error = hear_ping(session, message->data);
	else if (message->kind == MESSAGE_ORDER)
		error = hear_order(session, message->data);
	else if (message->kind == MESSAGE_FLUSH)
		hear_flush(session, message->data);
	else if (message->kind == MESSAGE_NOTICE)
		session_notify(session, error_new("%s", message->data));
	else if (message->kind == MESSAGE_END)
		hear_end(session);
	if (error || message->kind == MESSAGE_LOST)
		part(session, "has lost its director");
	error_free(error);
}

uint64_t member_advance(struct session *session, uint64_t now)
{
	struct experiments *experiments = &session->experiments;
	struct member *member = &session->member;
	struct answer reply = { .serial = member->serial };

	if (experiments_advance(experiments, now, &reply.outcome)) {
		reply.has_subject =
			experiments->order.subject &&
			subject_is_at_hand(&session->collector, experiments->order.subject,
					   session->options.fixed.count ? 0 : now);
		answer(session, &reply);
		outcome_clear(&reply.outcome);
	} else if (member->is_engaged && experiments->phase == PHASE_RESTING) {
		member->is_engaged = false;
		reply.is_dropped = true;
		answer(session, &reply);
	}
	return experiments_next_turn(experiments, now);
}

struct error *member_leave(struct session *session)
{
	struct member *member = &session->member;

	if (member->standing == JOINED)
		uplink_say(session, MESSAGE_LEAVE, "");
	member->standing = PARTED;
	if (!member->is_first)
		return NULL;

	AUTO_FREE char *failure =
		uplink_await(session, MESSAGE_FINISHED, MESSAGE_FINISHED, TIME_TO_ANSWER).data;

	member->whole.has_gaps = failure && *failure;
	hub_read_copy(member->copy, &member->whole);
	if (!failure)
		return error_advise(error_new("the director of %s was lost", session->options.join),
				    "The experiments that had finished are in the profile.");
	return *failure ? error_from_message(failure) : NULL;
}

void member_clear(struct session *session)
{
	struct member *member = &session->member;
	struct uplink *uplink = &session->uplink;
	const uint64_t give_up = clock_now() + RANK_LINGERS;

	if (member->standing == JOINED)
		uplink_say(session, MESSAGE_LEAVE, "");
	if (member->standing != UNJOINED && !member->is_first && !uplink->has_gateway &&
	    job_of_launcher().ranks)
		while (link_wait(&uplink->link, give_up))
			continue;
	if (!uplink->has_gateway)
		uplink_close(session);
	if (member->is_first)
		close(member->copy);
	profile_clear(&member->whole.profile);
	free(member->status);
	*member = (struct member){ 0 };
}
