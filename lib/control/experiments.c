#include "lib/control/experiments.h"

#include "lib/base/clock.h"
#include "lib/control/selection.h"

#include <math.h>
#include <sys/param.h>

#define QUICKEST_POLL (100.0 * MICROSECOND)

/* Now and then even the same code is selected anew, for copies found since. */
enum { RESELECT_EVERY = 64 };

static struct moment moment_at(const struct experiments *experiments, uint64_t now)
{
	return (struct moment){ now, segment_delay(experiments->segment, now),
				segment_core_totals(experiments->segment),
				kinds_read_work(experiments->collector->kinds) };
}

static struct traffic traffic_at(const struct experiments *experiments, uint64_t now)
{
	const struct kinds *kinds = experiments->collector->kinds;
	const struct moment moment = moment_at(experiments, now);
	struct traffic traffic = { .time = (double)moment.time - (double)moment.delay,
				   .visits = (double)experiments->pace->now.arrivals,
				   .credited = (double)moment.cores.credited };

	for (uint32_t id = 0; id < kinds->count; id++)
		traffic.kinds[id] = (struct kind_traffic){ (double)(int64_t)moment.work.work[id],
							   (double)moment.work.waits[id],
							   kinds->list[id].count };
	return traffic;
}

static bool has_assumptions(const struct experiments *experiments)
{
	return experiments->options->assumed.count;
}

static void set_speedup(struct experiments *experiments)
{
	const struct order *order = &experiments->order;
	struct coz_plan *plan = experiments->segment->plan;
	const uint64_t delay = segment_delay(experiments->segment, clock_now());

	plan->speedup = plan->dilation = 0;
	plan->floor = delay;
	plan->began = clock_now();
	plan->dilation = (uint32_t)lround(order->dilation * COZ_FULL_RATE);
	plan->is_slowing = order->kind == ORDER_CHECK;
	/* A selection that fails leaves the last in place. */
	if (!has_assumptions(experiments))
		plan->speedup = order->speedup;
	else if (experiments->phase != PHASE_RESTING &&
		 select_subject(experiments->collector, order->subject, order->speedup))
		plan->speedup = plan->selections[plan->selection % 2].scale;
	experiments->points->timings.is_disturbed |=
		order_disturbs(order) || has_assumptions(experiments);
}

void experiments_restart(struct experiments *experiments, uint64_t now)
{
	experiments->began = experiments->advanced = now;
	experiments->selected = NULL;
	experiments->points->timings.is_disturbed = has_assumptions(experiments);
	select_subject(experiments->collector, NULL, 0);
	budget_restart(&experiments->budget, experiments->segment, now);
	experiments->calm_duration = experiments->unvisited = experiments->finished = 0;
	experiments->oversized = experiments->handoffs = experiments->excused = 0;
}

void experiments_abandon(struct experiments *experiments)
{
	experiments->phase = PHASE_RESTING;
	experiments->order = (struct order){ ORDER_REST };
	set_speedup(experiments);
}

static double tail_of(const struct live_point *point)
{
	enum { FEWEST_REQUESTS = 200 };
	const struct histogram *seen = point->latencies ? &point->latencies->undisturbed : NULL;

	return seen && seen->total >= FEWEST_REQUESTS ? histogram_quantile(seen, 0.99) : 0;
}

pace_list experiments_paces(const struct experiments *experiments, uint64_t now)
{
	pace_list paces = { 0 };

	EACH (point, &experiments->points->list)
		if (point_is_active(*point, now))
			PUSH(&paces,
			     (struct pace){ point_name(*point), (*point)->gap, tail_of(*point) });
	return paces;
}

static struct live_point *find_pace(const struct experiments *experiments, uint64_t now)
{
	EACH (point, &experiments->points->list)
		if ((*point)->name == experiments->order.pace.name &&
		    (*point)->kind == experiments->order.pace.kind && point_is_active(*point, now))
			return *point;
	return NULL;
}

static void enter(struct experiments *experiments, enum phase phase, uint64_t now, double length)
{
	/* Waiting for a visit to align on takes half a gap more. */
	const double aligning = experiments->pace ? experiments->pace->gap / 2 : 0;

	experiments->phase = phase;
	experiments->phase_ends = now + (uint64_t)fmax(length - aligning, 0);
	experiments->give_up = now + 12 * experiments->order.length + 200 * MILLISECOND;
	experiments->is_due = false;
}

/* Until each thread has booked some time in a trial, credit comes in for work of the baseline.
 * Eight threads on two cores need one and a half lags; the limit keeps a far larger crowd from
 * stalling the run. */
static void settle(struct experiments *experiments, uint64_t now, double lag)
{
	const double length = (double)experiments->order.length;

	enter(experiments, PHASE_SETTLING, now, fmax(length / 4, fmin(1.5 * lag, 4 * length)));
}

static int64_t backlog_of(const struct live_point *point)
{
	return point && point->kind == POINT_LATENCY ?
		       (int64_t)(point->now.arrivals - point->now.departures) :
		       0;
}

/* A real slowdown may overload the program, whose next requests then wait for that. */
static bool is_catching_up(struct experiments *experiments)
{
	const int64_t backlog = backlog_of(experiments->pace);
	const bool is_falling = !experiments->order.speedup && backlog < experiments->backlog &&
				backlog > experiments->usual_backlog + 1;

	experiments->backlog = is_falling ? backlog : 0;
	return is_falling;
}

static bool has_settled(struct experiments *experiments, uint64_t now)
{
	if (!experiments->pace)
		return true;
	if (is_catching_up(experiments))
		return false;

	const struct traffic traffic = traffic_at(experiments, now);
	const bool is_trial =
		experiments->order.kind == ORDER_TRIAL || experiments->order.kind == ORDER_PROBE;

	return (is_trial ? queues_settled_in_trial(&experiments->queues, &traffic) :
			   queues_settled_since_trial(&experiments->queues, &traffic)) ||
	       budget_is_overdrawn(&experiments->budget, experiments->segment, experiments->options,
				   now);
}

bool experiments_select(struct experiments *experiments, const struct subject *subject)
{
	/* The runtime keeps what it has learnt for as long as the selection stays. */
	const bool is_in_place =
		subject == experiments->selected &&
		(experiments->finished % RESELECT_EVERY >= 2 || experiments->phase == PHASE_OVER);

	if (!is_in_place && !select_subject(experiments->collector, subject, 0)) {
		experiments->oversized++;
		experiments->selected = NULL;
		return false;
	}
	experiments->selected = subject;
	return true;
}

bool experiments_begin(struct experiments *experiments, const struct order *order)
{
	if (order->kind <= ORDER_BASELINE)
		experiments_abandon(experiments);
	if (order->kind == ORDER_REST)
		return true;
	if (!experiments_select(experiments, order->subject)) {
		experiments_abandon(experiments);
		return false;
	}

	const uint64_t now = clock_now();

	experiments->order = *order;
	if (experiments->phase == PHASE_RESTING)
		experiments->pace = find_pace(experiments, now);
	if (experiments->quota.period)
		experiments->order.length = roundup(order->length, experiments->quota.period);
	if (order->kind == ORDER_CHECK)
		experiments->usual_backlog = backlog_of(experiments->pace);
	if (experiments->pace) {
		const struct traffic traffic = traffic_at(experiments, now);

		queues_begin(&experiments->queues, experiments->pace, &traffic);
	}
	settle(experiments, now, order->speedup ? threads_lag(experiments->threads) : 0);
	set_speedup(experiments);
	return true;
}

static void start_measuring(struct experiments *experiments, uint64_t now)
{
	experiments->start = moment_at(experiments, now);
	collector_book(experiments->collector, experiments->phase == PHASE_SETTLING ?
						       DURING_EXPERIMENT :
						       OUTSIDE_EXPERIMENTS);
	experiments->points->timings.is_disturbed = order_disturbs(&experiments->order);
	points_start_measuring(experiments->points);
}

static struct measurement measure_point(const struct experiments *experiments,
					const struct live_point *point, const struct moment *end)
{
	const struct moment *start = &experiments->start;
	const struct kinds *kinds = experiments->collector->kinds;
	/* The threads of a whole execution have all ended. */
	const uint32_t lanes =
		experiments->phase == PHASE_MEASURING ? point_lanes(experiments->points, point) : 0;

	return (struct measurement){
		.is_aligned = point == experiments->pace,
		.visits = point->now.arrivals - point->at_start.arrivals,
		.departures = point->now.departures - point->at_start.departures,
		.work = kinds_work_between(kinds, lanes, false, &start->work, &end->work),
		.team_work = kinds_work_between(kinds, lanes, true, &start->work, &end->work),
		.in_flight =
			point_in_flight(point, start->time - start->delay, end->time - end->delay),
	};
}

static void add_passages(const struct experiments *experiments, const struct moment *end,
			 struct outcome *outcome)
{
	EACH (each, &experiments->points->list) {
		const struct live_point *point = *each;
		struct passage passage = { point_name(point),
					   measure_point(experiments, point, end), NULL };

		if (!point->is_wanted ||
		    !(passage.measurement.visits || passage.measurement.departures))
			continue;
		if (point->latencies) {
			passage.latencies = NEW(struct histogram);
			*passage.latencies = point->latencies->measured;
		}
		PUSH(&outcome->passages, passage);
	}
}

/* A program that uses up its quota loses time by the CPU time that it spends, in whichever thread.
 */
static uint64_t delay_between(const struct experiments *experiments, const struct moment *start,
			      const struct moment *end)
{
	const uint64_t spent = end->cores.credited - start->cores.credited + end->cores.paused -
			       start->cores.paused;

	return MAX(end->delay - start->delay,
		   experiments->quota.period && experiments->order.dilation == 0 ?
			   (uint64_t)((double)spent / experiments->quota.cpus) :
			   0);
}

static struct outcome outcome_at(const struct experiments *experiments, uint64_t now)
{
	const struct moment *start = &experiments->start, end = moment_at(experiments, now);
	const uint64_t wall = now - start->time;
	const uint64_t delay = MIN(delay_between(experiments, start, &end), wall);
	struct outcome outcome = { .wall = wall,
				   .elapsed = wall - MIN(end.delay - start->delay, wall),
				   .excused = end.cores.excused - start->cores.excused,
				   .handoffs = end.cores.handoffs - start->cores.handoffs };
	struct experiment *experiment = &outcome.experiment;

	*experiment = (struct experiment){
		.speedup = experiments->order.speedup / 100.0,
		.duration = wall - delay,
		.selected_time = experiments->collector->selected_time,
		.delay = delay - MIN(outcome.excused, delay),
		.credited = end.cores.credited - start->cores.credited,
		.paused = end.cores.paused - start->cores.paused,
		.selected_samples = end.cores.selected_samples - start->cores.selected_samples,
	};
	/* The runtime's totals do not tell the assumed changes from the trial. */
	if (has_assumptions(experiments)) {
		experiment->credited =
			(uint64_t)(experiment->speedup * (double)experiment->selected_time);
		experiment->delay = 0;
	}
	add_passages(experiments, &end, &outcome);
	return outcome;
}

static void note_baseline(struct experiments *experiments, const struct outcome *outcome,
			  uint64_t now)
{
	/* Less the time that a debugger took, as in the trials that it is held against. */
	experiments->calm_duration +=
		outcome->experiment.duration +
		(experiments->order.dilation > 0 ? 0 : outcome->experiment.delay);
	experiments->handoffs += outcome->handoffs;
	experiments->excused += outcome->excused;
	if (experiments->pace && experiments->phase != PHASE_WHOLE_RUN) {
		const struct traffic traffic = traffic_at(experiments, now);

		queues_note_baseline(&experiments->queues, &traffic);
	}
}

static void note_check(struct experiments *experiments, const struct outcome *outcome, uint64_t now)
{
	const double drag = fmin((double)outcome->experiment.credited / (double)outcome->wall, 1);

	experiments->backlog = INT64_MAX;
	/* It also dragged while it settled. */
	experiments->budget.dragged +=
		(uint64_t)(drag * (double)(now - experiments->segment->plan->began));
}

static void finish(struct experiments *experiments, uint64_t now, struct outcome *outcome)
{
	const enum order_kind kind = experiments->order.kind;

	*outcome = outcome_at(experiments, now);
	if (kind == ORDER_BASELINE)
		note_baseline(experiments, outcome, now);
	if (kind == ORDER_CHECK)
		note_check(experiments, outcome, now);
	if (kind == ORDER_BASELINE || kind == ORDER_TRIAL) {
		collector_book(experiments->collector,
			       kind == ORDER_BASELINE ? DURING_BASELINE : DURING_EXPERIMENT);
		experiments->finished++;
	}
	experiments->phase = PHASE_OVER;
}

static uint64_t poll_interval(const struct experiments *experiments)
{
	return (uint64_t)fmin(fmax(experiments->pace->gap / 10, QUICKEST_POLL), 10.0 * MILLISECOND);
}

/* A phase ends on the first visit after its time is up. */
static bool phase_is_over(struct experiments *experiments, uint64_t now)
{
	const struct live_point *pace = experiments->pace;

	if (!pace || now < experiments->phase_ends)
		return now >= experiments->phase_ends;

	const uint64_t visits = pace->now.arrivals - pace->at_start.arrivals;
	const bool visits_are_dense = pace->gap < (double)experiments->order.length / 100;

	if (!experiments->is_due)
		experiments->visits_when_due = visits;
	experiments->is_due = true;
	if (experiments->phase == PHASE_MEASURING && visits < experiments->order.visits_needed)
		return false;
	return visits_are_dense || visits > experiments->visits_when_due;
}

static void note_unvisited(struct experiments *experiments, uint64_t now)
{
	/* A longer gap is a stop of the program, or --wait. */
	uint64_t time = MIN(now - experiments->advanced, 50 * MILLISECOND);

	EACH (point, &experiments->points->list)
		time = point_is_active(*point, now) ? 0 : time;
	experiments->unvisited += time;
	experiments->advanced = now;
}

static bool is_under_way(const struct experiments *experiments)
{
	return experiments->phase == PHASE_SETTLING || experiments->phase == PHASE_MEASURING;
}

bool experiments_advance(struct experiments *experiments, uint64_t now, struct outcome *outcome)
{
	note_unvisited(experiments, now);
	if (!is_under_way(experiments))
		return false;
	if (!phase_is_over(experiments, now)) {
		if (now > experiments->give_up)
			experiments_abandon(experiments);
	} else if (experiments->phase == PHASE_MEASURING) {
		finish(experiments, now, outcome);
	} else if (has_settled(experiments, now)) {
		start_measuring(experiments, now);
		enter(experiments, PHASE_MEASURING, now, (double)experiments->order.length);
	} else {
		settle(experiments, now, 0);
	}
	return experiments->phase == PHASE_OVER;
}

uint64_t experiments_next_turn(const struct experiments *experiments, uint64_t now)
{
	if (!is_under_way(experiments))
		return NEVER;
	return experiments->is_due ? now + poll_interval(experiments) : experiments->phase_ends;
}

void experiments_begin_whole_run(struct experiments *experiments, const struct order *order)
{
	points_tally(experiments->points, name_of(END_TO_END_POINT), COZ_POINT_THROUGHPUT,
		     &experiments->pace);
	experiments->order = *order;
	experiments->phase = PHASE_WHOLE_RUN;
	set_speedup(experiments);
	start_measuring(experiments, clock_now());
}

void experiments_end_whole_run(struct experiments *experiments, struct outcome *outcome)
{
	const uint64_t now = clock_now();

	experiments->pace->arrivals.retired++;
	points_read(experiments->points, now);
	if (outcome)
		finish(experiments, now, outcome);
	experiments_abandon(experiments);
}
