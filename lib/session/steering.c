/* A session that is its own director. */
#include "lib/session/state.h"

#include "lib/base/clock.h"
#include "lib/control/selection.h"

#include <sys/param.h>

static bool has_sampled(const void *collector, const struct subject *subject, bool lately)
{
	return subject_is_at_hand(collector, subject, lately ? clock_now() : 0);
}

/* Between executions nothing runs. */
static bool has_ever_sampled(const void *collector, const struct subject *subject, bool lately)
{
	(void)lately;
	return has_sampled(collector, subject, false);
}

static struct survey survey_of(const struct session *session, uint64_t now)
{
	const struct experiments *experiments = &session->experiments;
	const struct threads *threads = &session->threads;

	return (struct survey){
		experiments_paces(experiments, now),
		{ has_sampled, &session->collector },
		now - experiments->began - budget_unsampled(&experiments->budget, now),
		session->segment.plan->period,
		threads->elapsed > 0 ? (threads->idle + threads->slept) / threads->elapsed : 0
	};
}

void steering_review(struct session *session)
{
	AUTO_FREE subject_list fixed = sites_fixed(&session->sites);

	session->processes.have_used_io_uring |= processes_use_io_uring(&session->processes);
	session_write_totals(session);

	const uint64_t gap =
		director_review(&session->director, session->options.fixed.count ? &fixed : NULL);

	session->next_totals = MAX(session->next_totals, clock_now() + 2 * gap);
}

static void open_pair(struct session *session, uint64_t now)
{
	struct experiments *experiments = &session->experiments;

	collector_book(&session->collector, OUTSIDE_EXPERIMENTS);
	if (!budget_allows(&experiments->budget, &session->segment, &session->options, now))
		return;

	AUTO(survey_clear) struct survey survey = survey_of(session, now);
	const struct order order = director_open_pair(&session->director, &survey);

	if (order.kind != ORDER_REST)
		experiments_begin(experiments, &order);
}

static void go_on(struct session *session, const struct outcome *outcome, uint64_t now)
{
	struct experiments *experiments = &session->experiments;

	director_record(&session->director, &experiments->order, outcome);

	AUTO(survey_clear) struct survey survey = survey_of(session, now);
	const struct order next = director_follow(&session->director, &experiments->order, &survey);

	experiments_begin(experiments, &next);
	if (next.kind == ORDER_REST && now < session->director.review_due)
		open_pair(session, now);
}

uint64_t steering_advance(struct session *session, uint64_t now)
{
	struct experiments *experiments = &session->experiments;
	const bool was_resting = experiments->phase == PHASE_RESTING;
	AUTO(outcome_clear) struct outcome outcome = { 0 };

	if (experiments_advance(experiments, now, &outcome))
		go_on(session, &outcome, now);
	else if (was_resting)
		open_pair(session, now);
	return experiments->phase == PHASE_RESTING && !was_resting ?
		       now :
		       experiments_next_turn(experiments, now);
}

static const struct subject *choose_for_execution(struct session *session)
{
	return choose_subject(&session->director.chooser,
			      (struct stock){ has_ever_sampled, &session->collector },
			      &session->director.random);
}

void steering_begin_whole_run(struct session *session, bool is_baseline)
{
	const struct options *options = &session->options;
	const int most = (int)(100 * (1 - 1 / options->max_slowdown));
	struct order order = { ORDER_BASELINE, .subject = choose_for_execution(session) };

	if (order.subject && !experiments_select(&session->experiments, order.subject))
		order.subject = NULL;
	if (order.subject && !is_baseline)
		order.speedup = director_speedup(&session->director, order.subject);
	if (options->speedup == ANY_SPEEDUP)
		order.speedup = MIN(order.speedup, most);
	order.kind = order.speedup ? ORDER_TRIAL : ORDER_BASELINE;
	order.pace = (struct point){ name_of(END_TO_END_POINT), .kind = POINT_THROUGHPUT };
	experiments_begin_whole_run(&session->experiments, &order);
}

void steering_end_whole_run(struct session *session)
{
	struct order order = session->experiments.order;
	AUTO(outcome_clear) struct outcome outcome = { 0 };

	/* The first execution is a baseline of whatever its own samples suggest. */
	if (!order.subject) {
		steering_review(session);
		order.subject = choose_for_execution(session);
	}
	experiments_end_whole_run(&session->experiments, order.subject ? &outcome : NULL);
	if (order.subject)
		director_record(&session->director, &order, &outcome);
}
