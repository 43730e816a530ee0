#include "lib/control/experiments.h"

#include "lib/base/clock.h"
#include "lib/control/choose.h"

#include <math.h>
#include <sys/param.h>

#define SHORTEST (24.0 * MILLISECOND)
#define LONGEST (500.0 * MILLISECOND)
/* Short experiments answer soon; long ones see past deep queues. So they grow. */
#define GROWTH 300
#define QUICKEST_POLL (100.0 * MICROSECOND)

#define PROBE_STEP (2 * MILLISECOND)
#define LARGEST_PROBE 0.25

/* Now and then even the same code is selected anew, for copies found since. */
enum { RESELECT_EVERY = 64 };

static struct moment moment_at(const struct experiments *experiments, uint64_t now)
{
	return (struct moment){ now, experiments->segment->shared->delay,
				segment_core_totals(experiments->segment) };
}

static void set_speedup(struct experiments *experiments, int speedup)
{
	struct coz_plan *plan = experiments->segment->plan;

	plan->speedup = 0;
	plan->floor = experiments->segment->shared->delay;
	plan->began = clock_now();
	plan->speedup = speedup;
	experiments->speedup = speedup;
	experiments->slowdown = 0;
}

void experiments_restart(struct experiments *experiments, uint64_t now)
{
	experiments->began = now;
	experiments->candidate = NULL;
	experiments->delay_at_begin = experiments->segment->shared->delay;
	experiments->calm_duration = experiments->finished = 0;
	experiments->probes = experiments->trials_since_probe = 0;
	experiments->slack = 0;
	experiments->oversized = experiments->handoffs = experiments->handoff_samples = 0;
}

void experiments_abandon(struct experiments *experiments)
{
	experiments->stage = STAGE_RESTING;
	set_speedup(experiments, 0);
}

static uint64_t visits_needed(const struct live_point *point)
{
	return (uint64_t)fmin(fmax(200.0 * MILLISECOND / point->gap, 2), 8);
}

static double length_for(const struct experiments *experiments, const struct live_point *point,
			 uint64_t now)
{
	const double grown =
		fmin(fmax((double)(now - experiments->began) / GROWTH, SHORTEST), LONGEST);

	return fmax(grown, (double)visits_needed(point) * point->gap);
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

static void enter(struct experiments *experiments, enum stage stage, uint64_t now, uint64_t length)
{
	experiments->stage = stage;
	experiments->stage_ends = now + length;
	experiments->give_up = now + 12 * experiments->length + 200 * MILLISECOND;
	experiments->is_due = false;
}

static void begin(struct experiments *experiments, int speedup, uint64_t now)
{
	const double settling = (double)experiments->length / 4;

	set_speedup(experiments, speedup);
	/* Waiting for a visit to align on takes half a gap more. */
	enter(experiments, STAGE_SETTLING, now,
	      (uint64_t)fmax(settling - experiments->pace->gap / 2, 0));
}

static bool may_slow_down_more(const struct experiments *experiments, uint64_t now)
{
	const uint64_t delay = experiments->segment->shared->delay - experiments->delay_at_begin;

	return (double)delay <=
	       (double)(now - experiments->began) * (1 - 1 / experiments->options->max_slowdown);
}

static bool select_candidate(struct experiments *experiments, uint64_t now)
{
	struct candidate *candidate =
		choose_candidate(experiments->candidates, &experiments->random, now);

	/* The runtime keeps what it has learnt for as long as the selection stays. */
	if (candidate &&
	    (candidate != experiments->candidate || experiments->finished % RESELECT_EVERY < 2) &&
	    !candidate_select(candidate, experiments->segment->plan)) {
		experiments->oversized++;
		candidate = NULL;
	}
	experiments->candidate = candidate;
	return candidate;
}

static void begin_pair(struct experiments *experiments, uint64_t now)
{
	experiments->stage = STAGE_RESTING;
	set_speedup(experiments, 0);
	experiments->pace = choose_pace(experiments, now);
	if (!experiments->pace || !may_slow_down_more(experiments, now) ||
	    !select_candidate(experiments, now))
		return;
	/* Uneven lengths, so that experiments cannot beat in time with the program. */
	experiments->length = (uint64_t)(length_for(experiments, experiments->pace, now) *
					 (0.9 + 0.2 * random_fraction(&experiments->random)));
	experiments->visits_needed = visits_needed(experiments->pace);
	begin(experiments, 0, clock_now());
}

static int trial_speedup(struct experiments *experiments)
{
	const int fixed = experiments->options->speedup;

	return fixed != ANY_SPEEDUP ? fixed :
				      choose_speedup(experiments->candidates,
						     experiments->candidate, &experiments->random);
}

static void start_measuring(struct experiments *experiments, uint64_t now)
{
	experiments->start = moment_at(experiments, now);
	candidates_close_window(experiments->candidates, false);
	EACH (point, &experiments->points->list)
		(*point)->at_start = (*point)->now;
}

static void write_points(struct experiments *experiments, const struct moment *end)
{
	const struct moment *start = &experiments->start;

	EACH (each, &experiments->points->list) {
		const struct live_point *point = *each;
		const struct measurement measurement = {
			.is_aligned = point == experiments->pace,
			.visits = point->now.arrivals - point->at_start.arrivals,
			.departures = point->now.departures - point->at_start.departures,
			.in_flight = point_in_flight(point, start->time - start->delay,
						     end->time - end->delay),
		};

		if (point->is_wanted && (measurement.visits || measurement.departures))
			record_measurement(experiments->recorder, point->name, point->kind,
					   &measurement,
					   random_fraction(&(struct random){ end->time }));
	}
}

static void finish(struct experiments *experiments, uint64_t now)
{
	const struct moment *start = &experiments->start, end = moment_at(experiments, now);
	const uint64_t wall = now - start->time;
	const uint64_t delay = MIN(end.delay - start->delay, wall);
	const struct experiment experiment = {
		.speedup = experiments->speedup / 100.0,
		.duration = wall - delay,
		.selected_time = experiments->candidate->pending,
		.delay = delay - MIN(end.cores.excused - start->cores.excused, delay),
		.credited = end.cores.credited - start->cores.credited,
		.paused = end.cores.paused - start->cores.paused,
		.selected_samples = end.cores.selected_samples - start->cores.selected_samples,
	};
	const bool is_calm = experiments->speedup == 0;

	record_experiment(experiments->recorder, experiments->candidate, &experiment);
	write_points(experiments, &end);
	recorder_flush(experiments->recorder);
	candidates_close_window(experiments->candidates, is_calm);
	/* Less the time that a debugger took, as in the trials that it is held against. */
	experiments->calm_duration += is_calm ? experiment.duration + experiment.delay : 0;
	experiments->candidate->trials += !is_calm;
	experiments->handoffs += end.cores.handoffs - start->cores.handoffs;
	experiments->handoff_samples += end.cores.samples - start->cores.samples;
	experiments->finished++;
}

static bool needs_probe(struct experiments *experiments)
{
	const uint64_t trials_between = experiments->probes < 6 ? 2 : 12;

	return experiments->slack > MOST_IDLE_SHARE &&
	       experiments->pace->kind == POINT_THROUGHPUT &&
	       ++experiments->trials_since_probe > trials_between;
}

/* Nothing is selected, and the controller itself runs the delay up. */
static void begin_probe(struct experiments *experiments)
{
	experiments->trials_since_probe = 0;
	experiments->candidate = NULL;
	candidate_select(&(struct candidate){ 0 }, experiments->segment->plan);
	begin(experiments, 1, clock_now());
	experiments->slowdown = fmin(0.7 * experiments->slack, LARGEST_PROBE);
}

static void end_experiment(struct experiments *experiments, uint64_t now)
{
	const struct live_point *pace = experiments->pace;
	const double rate = (double)(pace->now.arrivals - pace->at_start.arrivals) /
			    (double)(now - experiments->start.time);
	const int next = experiments->speedup == 0 ? trial_speedup(experiments) : 0;

	if (experiments->slowdown > 0) {
		record_probe(experiments->recorder,
			     (struct probe){ experiments->slowdown,
					     1 - rate / experiments->baseline_rate });
		experiments->probes++;
	} else {
		finish(experiments, now);
	}
	experiments->baseline_rate = rate;
	if (next == 0)
		begin_pair(experiments, now);
	else if (needs_probe(experiments))
		begin_probe(experiments);
	else
		begin(experiments, next, clock_now());
}

static uint64_t poll_interval(const struct experiments *experiments)
{
	return (uint64_t)fmin(fmax(experiments->pace->gap / 10, QUICKEST_POLL), 10.0 * MILLISECOND);
}

/* A stage ends on the first visit after its time is up. */
static bool stage_is_over(struct experiments *experiments, uint64_t now)
{
	const struct live_point *pace = experiments->pace;
	const uint64_t visits = pace->now.arrivals - pace->at_start.arrivals;
	const bool visits_are_dense = pace->gap < (double)experiments->length / 100;

	if (now < experiments->stage_ends)
		return false;
	if (!experiments->is_due)
		experiments->visits_when_due = visits;
	experiments->is_due = true;
	if (experiments->stage == STAGE_MEASURING && visits < experiments->visits_needed)
		return false;
	return visits_are_dense || visits > experiments->visits_when_due;
}

uint64_t experiments_advance(struct experiments *experiments, uint64_t now)
{
	if (experiments->stage == STAGE_WHOLE_RUN || experiments->options->end_to_end)
		return NEVER;
	if (experiments->stage == STAGE_RESTING) {
		begin_pair(experiments, now);
	} else if (!stage_is_over(experiments, now)) {
		if (now > experiments->give_up)
			experiments_abandon(experiments);
	} else if (experiments->stage == STAGE_SETTLING) {
		start_measuring(experiments, now);
		enter(experiments, STAGE_MEASURING, now,
		      (uint64_t)fmax((double)experiments->length - experiments->pace->gap / 2, 0));
	} else {
		end_experiment(experiments, now);
	}
	if (experiments->stage == STAGE_RESTING)
		return NEVER;

	const struct coz_plan *plan = experiments->segment->plan;
	const uint64_t next =
		experiments->is_due ? now + poll_interval(experiments) : experiments->stage_ends;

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
	if (select_candidate(experiments, 0) && !is_baseline)
		speedup = trial_speedup(experiments);
	set_speedup(experiments,
		    experiments->options->speedup == ANY_SPEEDUP ? MIN(speedup, most) : speedup);
	experiments->stage = STAGE_WHOLE_RUN;
	start_measuring(experiments, clock_now());
}

void experiments_end_whole_run(struct experiments *experiments)
{
	const uint64_t now = clock_now();

	if (experiments->stage != STAGE_WHOLE_RUN)
		return;
	experiments->pace->arrivals.retired++;
	points_read(experiments->points, now, true);
	/* The first execution had no samples to go by. */
	if (!experiments->candidate)
		experiments->candidate =
			choose_candidate(experiments->candidates, &experiments->random, 0);
	if (experiments->candidate)
		finish(experiments, now);
	experiments->stage = STAGE_RESTING;
	set_speedup(experiments, 0);
}
