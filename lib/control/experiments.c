#include "lib/control/experiments.h"

#include "lib/base/clock.h"
#include "lib/control/selection.h"

#include <math.h>
#include <sys/param.h>

#define SHORTEST (24.0 * MILLISECOND)
#define FEWEST_PERIODS 6.0
#define LONGEST (500.0 * MILLISECOND)
/* Short experiments answer soon; long ones see past deep queues. So they grow. */
#define GROWTH 300
#define QUICKEST_POLL (100.0 * MICROSECOND)

#define PROBE_STEP (2 * MILLISECOND)
#define LARGEST_PROBE 0.25

/* Now and then even the same code is selected anew, for copies found since. */
enum { RESELECT_EVERY = 64 };
enum { CHECK_SLOWDOWN = 50 };

static struct moment moment_at(const struct experiments *experiments, uint64_t now)
{
	return (struct moment){ now, experiments->segment->shared->delay,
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

static void set_speedup(struct experiments *experiments, int speedup)
{
	struct coz_plan *plan = experiments->segment->plan;

	plan->speedup = 0;
	plan->floor = experiments->segment->shared->delay;
	plan->began = clock_now();
	plan->is_slowing = experiments->is_checking;
	/* A selection that fails leaves the last in place. */
	if (!has_assumptions(experiments))
		plan->speedup = speedup;
	else if (experiments->phase != PHASE_RESTING &&
		 select_subject(experiments->collector, experiments->subject, speedup))
		plan->speedup = plan->selections[plan->selection % 2].scale;
	experiments->speedup = speedup;
	experiments->slowdown = 0;
	experiments->points->timings.is_disturbed |= speedup > 0 || has_assumptions(experiments);
}

void experiments_restart(struct experiments *experiments, uint64_t now)
{
	experiments->began = now;
	experiments->subject = NULL;
	experiments->points->timings.is_disturbed = has_assumptions(experiments);
	select_subject(experiments->collector, NULL, 0);
	experiments->review_due = experiments->unvisited = 0;
	experiments->advanced = now;
	experiments->evenness = (struct evenness){ 0 };
	budget_restart(&experiments->budget, experiments->segment, now);
	experiments->calm_duration = experiments->finished = 0;
	experiments->probes = experiments->trials_since_probe = 0;
	experiments->slack = 0;
	experiments->oversized = experiments->handoffs = experiments->excused = 0;
}

void experiments_abandon(struct experiments *experiments)
{
	experiments->phase = PHASE_RESTING;
	experiments->is_checking = false;
	set_speedup(experiments, 0);
}

static uint64_t visits_needed(const struct live_point *point)
{
	return (uint64_t)fmin(fmax(200.0 * MILLISECOND / point->gap, 2), 8);
}

/* Slow requests must begin and end in one experiment, and the queue behind them must settle. */
static double length_for_tail(const struct live_point *point)
{
	enum { TAILS_IN_A_LENGTH = 8, FEWEST_REQUESTS = 200 };
	const struct histogram *seen = point->latencies ? &point->latencies->undisturbed : NULL;

	if (!seen || seen->total < FEWEST_REQUESTS)
		return 0;
	return fmin(TAILS_IN_A_LENGTH * histogram_quantile(seen, 0.99), LONGEST);
}

static double length_for(const struct experiments *experiments, const struct live_point *point,
			 uint64_t now)
{
	const double shortest = fmax(SHORTEST, FEWEST_PERIODS * experiments->segment->plan->period);
	const double sampled =
		(double)(now - experiments->began - budget_unsampled(&experiments->budget, now));
	const double grown = fmin(fmax(sampled / GROWTH, shortest), LONGEST);
	const double usual = fmax(fmax(grown, (double)visits_needed(point) * point->gap),
				  length_for_tail(point));

	return evenness_stretch(&experiments->evenness, usual);
}

/* Each point gets the same time, so a rare one cannot starve the others. */
static struct live_point *choose_pace(struct experiments *experiments, uint64_t now)
{
	struct live_point *chosen = NULL;
	double total = 0;

	EACH (point, &experiments->points->list) {
		if (!point_is_active(*point, now))
			continue;

		const double weight = 1 / length_for(experiments, *point, now);

		total += weight;
		if (!chosen || random_fraction(&experiments->random) * total < weight)
			chosen = *point;
	}
	return chosen;
}

static void enter(struct experiments *experiments, enum phase phase, uint64_t now, uint64_t length)
{
	experiments->phase = phase;
	experiments->phase_ends = now + length;
	experiments->give_up = now + 12 * experiments->length + 200 * MILLISECOND;
	experiments->is_due = false;
}

/* Each has a length of its own, so that baselines and trials cannot beat in time with the program.
 */
static uint64_t draw_length(struct experiments *experiments, uint64_t now)
{
	const uint64_t length = (uint64_t)(length_for(experiments, experiments->pace, now) *
					   (0.65 + 0.7 * random_fraction(&experiments->random)));

	return experiments->quota.period ? roundup(length, experiments->quota.period) : length;
}

static void settle(struct experiments *experiments, uint64_t now)
{
	const double settling = (double)experiments->length / 4;

	/* Waiting for a visit to align on takes half a gap more. */
	enter(experiments, PHASE_SETTLING, now,
	      (uint64_t)fmax(settling - experiments->pace->gap / 2, 0));
}

static void begin(struct experiments *experiments, int speedup, uint64_t now)
{
	const struct traffic traffic = traffic_at(experiments, now);

	experiments->length = draw_length(experiments, now);
	queues_begin(&experiments->queues, experiments->pace, &traffic);
	settle(experiments, now);
	set_speedup(experiments, speedup);
}

static int64_t backlog_of(const struct live_point *point)
{
	return point->kind == POINT_LATENCY ?
		       (int64_t)(point->now.arrivals - point->now.departures) :
		       0;
}

/* A real slowdown may overload the program, whose next requests then wait for that. */
static bool is_catching_up(struct experiments *experiments)
{
	const int64_t backlog = backlog_of(experiments->pace);
	const bool is_falling = !experiments->speedup && backlog < experiments->backlog &&
				backlog > experiments->usual_backlog + 1;

	experiments->backlog = is_falling ? backlog : 0;
	return is_falling;
}

static bool has_settled(struct experiments *experiments, uint64_t now)
{
	if (is_catching_up(experiments))
		return false;

	const struct traffic traffic = traffic_at(experiments, now);
	const bool is_trial = experiments->speedup && !experiments->is_checking;

	return (is_trial ? queues_settled_in_trial(&experiments->queues, &traffic) :
			   queues_settled_since_trial(&experiments->queues, &traffic)) ||
	       budget_is_overdrawn(&experiments->budget, experiments->segment, experiments->options,
				   now);
}

static bool select_next(struct experiments *experiments, uint64_t now)
{
	const struct subject *subject = choose_subject(
		&experiments->chooser, experiments->collector, &experiments->random, now);

	/* The runtime keeps what it has learnt for as long as the selection stays. */
	if (subject &&
	    (subject != experiments->subject || experiments->finished % RESELECT_EVERY < 2) &&
	    !select_subject(experiments->collector, subject, 0)) {
		experiments->oversized++;
		subject = NULL;
	}
	experiments->subject = subject;
	return subject;
}

static void begin_pair(struct experiments *experiments, uint64_t now)
{
	collector_book(experiments->collector, OUTSIDE_EXPERIMENTS);
	experiments->pace = choose_pace(experiments, now);
	if (!budget_allows(&experiments->budget, experiments->segment, experiments->options, now) ||
	    !experiments->pace || !select_next(experiments, now))
		return;
	experiments->visits_needed = visits_needed(experiments->pace);
	begin(experiments, 0, clock_now());
}

static int trial_speedup(const struct experiments *experiments)
{
	const int fixed = experiments->options->speedup;

	return fixed != ANY_SPEEDUP ? fixed :
				      choose_speedup(&experiments->chooser, experiments->subject,
						     experiments->options->seed);
}

static void start_measuring(struct experiments *experiments, uint64_t now)
{
	experiments->start = moment_at(experiments, now);
	collector_book(experiments->collector, experiments->phase == PHASE_SETTLING ?
						       DURING_EXPERIMENT :
						       OUTSIDE_EXPERIMENTS);
	experiments->points->timings.is_disturbed = experiments->speedup > 0;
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

static void write_points(struct experiments *experiments, const struct moment *end)
{
	EACH (each, &experiments->points->list) {
		const struct live_point *point = *each;
		const struct measurement measurement = measure_point(experiments, point, end);

		if (point->is_wanted && (measurement.visits || measurement.departures))
			record_measurement(experiments->recorder, point, &measurement,
					   random_fraction(&(struct random){ end->time }));
	}
}

/* The time that a visit took, or was in flight for. */
static double cost_of_visit(const struct experiments *experiments, const struct moment *end)
{
	const struct measurement measured = measure_point(experiments, experiments->pace, end);
	const double time = (double)(end->time - end->delay) -
			    (double)(experiments->start.time - experiments->start.delay);

	return time * (experiments->pace->kind == POINT_LATENCY ? measured.in_flight : 1) /
	       fmax((double)measured.visits, 1);
}

static void note_baseline(struct experiments *experiments, const struct moment *end)
{
	const struct measurement measured = measure_point(experiments, experiments->pace, end);
	const uint64_t progress[MEASURES] = { measured.visits, measured.work, measured.team_work };
	const uint64_t excused = end->cores.excused - experiments->start.cores.excused;
	/* Fixed code is measured by visits alone. */
	const bool is_free = options_leave_subjects_free(experiments->options);
	double rates[MEASURES];

	for (enum measure measure = 0; measure < MEASURES; measure++)
		rates[measure] = (double)progress[is_free ? measure : BY_VISITS] /
				 (double)(end->time - experiments->start.time);
	evenness_note(&experiments->evenness, rates);
	/* A check could not take a debugger's time off the clock, as this baseline has. */
	experiments->calm_cost = excused ? 0 : cost_of_visit(experiments, end);
	experiments->handoffs += end->cores.handoffs - experiments->start.cores.handoffs;
	experiments->excused += excused;
}

/* A program that uses up its quota loses time by the CPU time that it spends, in whichever thread.
 */
static uint64_t delay_between(const struct experiments *experiments, const struct moment *start,
			      const struct moment *end)
{
	const uint64_t spent = end->cores.credited - start->cores.credited + end->cores.paused -
			       start->cores.paused;

	return MAX(end->delay - start->delay,
		   experiments->quota.period ? (uint64_t)((double)spent / experiments->quota.cpus) :
					       0);
}

static void finish(struct experiments *experiments, uint64_t now)
{
	const struct moment *start = &experiments->start, end = moment_at(experiments, now);
	const uint64_t wall = now - start->time;
	const uint64_t delay = MIN(delay_between(experiments, start, &end), wall);
	struct experiment experiment = {
		.speedup = experiments->speedup / 100.0,
		.duration = wall - delay,
		.selected_time = experiments->collector->selected_time,
		.delay = delay - MIN(end.cores.excused - start->cores.excused, delay),
		.credited = end.cores.credited - start->cores.credited,
		.paused = end.cores.paused - start->cores.paused,
		.selected_samples = end.cores.selected_samples - start->cores.selected_samples,
	};
	const bool is_calm = experiments->speedup == 0;

	/* The runtime's totals do not tell the assumed changes from the trial. */
	if (has_assumptions(experiments)) {
		experiment.credited =
			(uint64_t)(experiment.speedup * (double)experiment.selected_time);
		experiment.delay = 0;
	}
	record_experiment(experiments->recorder, experiments->subject, &experiment);
	write_points(experiments, &end);
	recorder_flush(experiments->recorder);
	collector_book(experiments->collector, is_calm ? DURING_BASELINE : DURING_EXPERIMENT);
	/* Less the time that a debugger took, as in the trials that it is held against. */
	experiments->calm_duration += is_calm ? experiment.duration + experiment.delay : 0;
	if (is_calm)
		note_baseline(experiments, &end);
	else
		choose_count_trial(&experiments->chooser, experiments->subject);
	experiments->finished++;
}

static void finish_check(struct experiments *experiments, uint64_t now)
{
	const struct moment end = moment_at(experiments, now);
	const struct live_point *pace = experiments->pace;
	const uint64_t added = end.cores.credited - experiments->start.cores.credited;
	const uint64_t visits = measure_point(experiments, pace, &end).visits;
	const double drag = fmin((double)added / (double)(now - experiments->start.time), 1);

	record_check(experiments->recorder,
		     (struct check){ experiments->subject,
				     &(struct point){ .name = pace->name, .kind = pace->kind },
				     experiments->calm_cost, cost_of_visit(experiments, &end),
				     (double)added / fmax((double)visits, 1) });
	experiments->backlog = INT64_MAX;
	/* It also dragged while it settled. */
	experiments->budget.dragged +=
		(uint64_t)(drag * (double)(now - experiments->segment->plan->began));
}

static bool needs_probe(struct experiments *experiments)
{
	const uint64_t trials_between = experiments->probes < 6 ? 2 : 12;

	return experiments->slack > MOST_IDLE_SHARE &&
	       experiments->pace->kind == POINT_THROUGHPUT && !has_assumptions(experiments) &&
	       ++experiments->trials_since_probe > trials_between;
}

/* Nothing is selected, and the controller itself runs the delay up. */
static void begin_probe(struct experiments *experiments)
{
	experiments->trials_since_probe = 0;
	experiments->subject = NULL;
	select_subject(experiments->collector, NULL, 0);
	begin(experiments, 1, clock_now());
	experiments->slowdown = fmin(0.7 * experiments->slack, LARGEST_PROBE);
}

static bool can_check(const struct experiments *experiments)
{
	return !experiments->options->end_to_end && !has_assumptions(experiments) &&
	       experiments->calm_cost > 0;
}

static void end_experiment(struct experiments *experiments, uint64_t now)
{
	const struct live_point *pace = experiments->pace;
	const double rate = (double)(pace->now.arrivals - pace->at_start.arrivals) /
			    (double)(now - experiments->start.time);
	const int next = experiments->speedup == 0 ? trial_speedup(experiments) : 0;
	const bool was_trial =
		experiments->speedup && !experiments->slowdown && !experiments->is_checking;

	if (experiments->is_checking) {
		finish_check(experiments, now);
	} else if (experiments->slowdown > 0) {
		record_probe(experiments->recorder,
			     (struct probe){ experiments->slowdown,
					     1 - rate / experiments->evenness.rates[BY_VISITS] });
		experiments->probes++;
	} else {
		finish(experiments, now);
	}
	if (experiments->speedup == 0) {
		const struct traffic traffic = traffic_at(experiments, now);

		queues_note_baseline(&experiments->queues, &traffic);
	}
	if (was_trial && can_check(experiments) &&
	    choose_takes_check(&experiments->chooser, experiments->subject)) {
		experiments->is_checking = true;
		experiments->usual_backlog = backlog_of(pace);
		begin(experiments, CHECK_SLOWDOWN, clock_now());
	} else if (next == 0) {
		experiments_abandon(experiments);
		if (now < experiments->review_due)
			begin_pair(experiments, now);
	} else if (needs_probe(experiments)) {
		begin_probe(experiments);
	} else {
		begin(experiments, next, clock_now());
	}
}

bool experiments_owe_checks(const struct experiments *experiments, const struct result *result)
{
	return can_check(experiments) && choose_owes_checks(&experiments->chooser, result);
}

static uint64_t poll_interval(const struct experiments *experiments)
{
	return (uint64_t)fmin(fmax(experiments->pace->gap / 10, QUICKEST_POLL), 10.0 * MILLISECOND);
}

/* A phase ends on the first visit after its time is up. */
static bool phase_is_over(struct experiments *experiments, uint64_t now)
{
	const struct live_point *pace = experiments->pace;
	const uint64_t visits = pace->now.arrivals - pace->at_start.arrivals;
	const bool visits_are_dense = pace->gap < (double)experiments->length / 100;

	if (now < experiments->phase_ends)
		return false;
	if (!experiments->is_due)
		experiments->visits_when_due = visits;
	experiments->is_due = true;
	if (experiments->phase == PHASE_MEASURING && visits < experiments->visits_needed)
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

uint64_t experiments_advance(struct experiments *experiments, uint64_t now)
{
	if (experiments->phase == PHASE_WHOLE_RUN || experiments->options->end_to_end)
		return NEVER;

	const bool was_resting = experiments->phase == PHASE_RESTING;

	note_unvisited(experiments, now);
	if (was_resting) {
		begin_pair(experiments, now);
	} else if (!phase_is_over(experiments, now)) {
		if (now > experiments->give_up)
			experiments_abandon(experiments);
	} else if (experiments->phase != PHASE_SETTLING) {
		end_experiment(experiments, now);
	} else if (has_settled(experiments, now)) {
		start_measuring(experiments, now);
		enter(experiments, PHASE_MEASURING, now,
		      (uint64_t)fmax((double)experiments->length - experiments->pace->gap / 2, 0));
	} else {
		settle(experiments, now);
	}
	if (experiments->phase == PHASE_RESTING)
		return was_resting ? NEVER : now;

	const struct coz_plan *plan = experiments->segment->plan;
	const uint64_t next =
		experiments->is_due ? now + poll_interval(experiments) : experiments->phase_ends;

	if (experiments->slowdown == 0)
		return next;
	coz_raise(&experiments->segment->shared->delay,
		  plan->floor +
			  (uint64_t)(experiments->slowdown * (double)(clock_now() - plan->began)));
	return MIN(next, now + PROBE_STEP);
}

void experiments_begin_whole_run(struct experiments *experiments, bool is_baseline)
{
	const int most = (int)(100 * (1 - 1 / experiments->options->max_slowdown));
	int speedup = 0;

	points_tally(experiments->points, name_of(END_TO_END_POINT), COZ_POINT_THROUGHPUT,
		     &experiments->pace);
	if (select_next(experiments, 0) && !is_baseline)
		speedup = trial_speedup(experiments);
	experiments->phase = PHASE_WHOLE_RUN;
	set_speedup(experiments,
		    experiments->options->speedup == ANY_SPEEDUP ? MIN(speedup, most) : speedup);
	start_measuring(experiments, clock_now());
}

void experiments_end_whole_run(struct experiments *experiments)
{
	const uint64_t now = clock_now();

	if (experiments->phase != PHASE_WHOLE_RUN)
		return;
	experiments->pace->arrivals.retired++;
	points_read(experiments->points, now);
	/* The first execution had no samples to go by. */
	if (!experiments->subject)
		experiments->subject = choose_subject(&experiments->chooser, experiments->collector,
						      &experiments->random, 0);
	if (experiments->subject)
		finish(experiments, now);
	experiments->phase = PHASE_RESTING;
	set_speedup(experiments, 0);
}
