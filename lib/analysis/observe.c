#include "lib/analysis/observe.h"

#include "lib/analysis/percentiles.h"
#include "lib/analysis/statistics.h"

#include <math.h>

/* With fewer, it matters too much where between two visits an experiment ended. */
enum { ENOUGH_UNALIGNED_VISITS = 10 };

struct reading {
	const struct experiment *experiment;
	const struct measurement *measurement;
	double cost, visit_time;
	uint64_t visits;
	float work, team_work;
};

typedef VECTOR(struct reading) reading_list;

struct work work_measured(const struct profile *profile, const struct point *point,
			  struct measured measured)
{
	const double duration = (double)profile->experiments.items[measured.experiment].duration;
	const struct measurement *measurement = &profile->measurements.items[measured.measurement];

	if (point->kind == POINT_THROUGHPUT)
		return (struct work){ duration, (double)measurement->visits };
	/* Little's law. */
	return (struct work){ duration * measurement->in_flight,
			      (double)(measurement->visits + measurement->departures) / 2 };
}

static struct reading reading_of(const struct profile *profile, const struct point *point,
				 struct measured measured)
{
	const struct experiment *experiment = &profile->experiments.items[measured.experiment];
	const struct measurement *measurement = &profile->measurements.items[measured.measurement];
	const struct work work = work_measured(profile, point, measured);

	return (struct reading){ experiment,
				 measurement,
				 work.time / work.visits,
				 (double)experiment->duration / (double)measurement->visits,
				 measurement->visits,
				 measurement->work,
				 measurement->team_work };
}

static void gather(const struct profile *profile, const struct point *point,
		   const measured_list *measured, reading_list *baselines, reading_list *trials)
{
	EACH (each, measured) {
		const struct reading reading = reading_of(profile, point, *each);

		if (reading.visits == 0)
			continue;
		if (reading.experiment->speedup > 0)
			PUSH(trials, reading);
		else if (reading.cost > 0)
			PUSH(baselines, reading);
	}
}

static int compare_readings(const void *a, const void *b)
{
	const struct experiment *first = ((const struct reading *)a)->experiment;
	const struct experiment *second = ((const struct reading *)b)->experiment;

	return ORDER(first->run, second->run) ?: ORDER(first, second);
}

/* Only runs that shared a file are out of order. */
static void sort_readings(reading_list *readings)
{
	for (size_t i = 1; i < readings->count; i++) {
		if (compare_readings(&readings->items[i - 1], &readings->items[i]) > 0) {
			SORT(readings, compare_readings);
			return;
		}
	}
}

static int compare_observations(const void *a, const void *b)
{
	const struct experiment *first = ((const struct observation *)a)->experiment;
	const struct experiment *second = ((const struct observation *)b)->experiment;

	return ORDER(first->subject, second->subject) ?: ORDER(first, second);
}

/* Stands in for a trial whose run has no baseline of its own. */
static struct reading typical_baseline(const reading_list *baselines)
{
	AUTO_FREE double *costs = allocate(baselines->count, sizeof *costs);
	AUTO_FREE double *times = allocate(baselines->count, sizeof *times);

	for (size_t i = 0; i < baselines->count; i++) {
		costs[i] = baselines->items[i].cost;
		times[i] = baselines->items[i].visit_time;
	}
	return (struct reading){ .cost = median(costs, baselines->count),
				 .visit_time = median(times, baselines->count),
				 .visits = ENOUGH_UNALIGNED_VISITS };
}

static void judge_noise(const reading_list *baselines, struct observations *result)
{
	/* A change has twice the variance of one experiment; a gain, one and a half times. */
	const double to_gain = baselines->count > 4 ? sqrt(1.5 / 2) : NAN;
	AUTO_FREE double *changes = allocate(baselines->count, sizeof *changes);
	size_t count = 0;

	for (size_t i = 1; i < baselines->count; i++)
		changes[count++] = log(baselines->items[i].cost / baselines->items[i - 1].cost);
	result->noise = robust_spread(changes, count) * to_gain;
	result->tail_noise = fmax(tail_spread(changes, count) * to_gain, result->noise);
}

static double time_of(const struct reading *reading)
{
	return reading->cost * (double)reading->visits;
}

static double progress_of(const struct reading *reading, enum measure measure)
{
	return (double)(measure == BY_VISITS ? reading->visits :
			measure == BY_WORK   ? reading->work :
					       reading->team_work);
}

/* What the reading's progress would have taken in the two baselines, which may be one; or 0. */
static double expected_time(const struct reading *reading, const struct reading *first,
			    const struct reading *second, enum measure measure)
{
	if (progress_of(first, measure) == 0 || progress_of(second, measure) == 0)
		return 0;
	return progress_of(reading, measure) * (time_of(first) + time_of(second)) /
	       (progress_of(first, measure) + progress_of(second, measure));
}

static struct placebo judge_placebo(const reading_list *baselines, enum measure measure,
				    double mean)
{
	/* Until baselines tell otherwise, one is taken to be this uncertain. */
	const double first_doubt = 0.1;
	double time = 0, expected = 0, squares = 0;

	for (size_t i = 1; i + 1 < baselines->count; i++) {
		const struct reading *baseline = &baselines->items[i];
		const double own = expected_time(baseline, baseline - 1, baseline + 1, measure);

		if (own == 0 || baseline[-1].experiment->run != baseline[1].experiment->run)
			continue;
		time += time_of(baseline);
		expected += own;
		squares += pow(time_of(baseline) - own, 2);
	}
	return (struct placebo){ (time + 4 * mean) / (expected + 4 * mean),
				 (squares + pow(first_doubt * mean, 2)) / (expected + mean) };
}

static void judge_placebos(const reading_list *baselines, struct observations *result)
{
	double wall = 0, time = 0, visits = 0;

	EACH (baseline, baselines) {
		wall += (double)baseline->experiment->duration;
		time += time_of(baseline);
		visits += (double)baseline->visits;
	}
	result->time_per_visit = wall / visits;
	result->dose_per_rate = wall / time;
	for (enum measure measure = 0; measure < MEASURES; measure++)
		result->placebos[measure] =
			judge_placebo(baselines, measure, time / (double)baselines->count);
}

/* `next` is the first baseline after the trial. Returns how many were used. */
static int average_neighbours(const reading_list *baselines, size_t next, struct reading *mean,
			      struct observation *observation)
{
	int count = 0;

	for (size_t i = next ? next - 1 : 0; i <= next && i < baselines->count; i++) {
		const struct reading *baseline = &baselines->items[i];

		if (baseline->experiment->run != observation->experiment->run)
			continue;
		observation->baselines[count++] = i;
		if (!observation->own_baseline &&
		    baseline->experiment->subject == observation->experiment->subject)
			observation->own_baseline = baseline->experiment;
		mean->cost += (baseline->cost - mean->cost) / count;
		mean->visit_time += (baseline->visit_time - mean->visit_time) / count;
		mean->visits =
			count == 1 ? baseline->visits : (mean->visits + baseline->visits) / 2;
	}
	return count;
}

static void turn_to_percentile(const struct profile *profile, const reading_list *baselines,
			       struct observations *all)
{
	AUTO_FREE measurement_list measurements = { 0 };

	EACH (baseline, baselines)
		PUSH(&measurements, baseline->measurement);
	percentiles_observe(profile, &measurements, all);
}

struct observations observe(const struct profile *profile, const struct point *point,
			    const measured_list *measured, enum metric metric)
{
	AUTO_FREE reading_list baselines = { 0 }, trials = { 0 };
	size_t next = 0;

	gather(profile, point, measured, &baselines, &trials);
	sort_readings(&baselines);
	sort_readings(&trials);

	const struct reading typical = typical_baseline(&baselines);
	struct observations result = { .metric = metric, .baseline_count = baselines.count };

	judge_noise(&baselines, &result);
	judge_placebos(&baselines, &result);
	for (size_t i = 0; i < trials.count && baselines.count; i++) {
		const struct reading *trial = &trials.items[i];
		const struct experiment *experiment = trial->experiment;
		struct observation observation = { experiment,
						   trial->measurement,
						   { NO_BASELINE, NO_BASELINE },
						   .speedup = experiment->speedup };
		struct reading baseline = { 0 };

		while (next < baselines.count &&
		       compare_readings(&baselines.items[next], trial) < 0)
			next++;

		const int used = average_neighbours(&baselines, next, &baseline, &observation);

		baseline = used ? baseline : typical;
		observation.time = time_of(trial);
		for (enum measure measure = 0; measure < MEASURES; measure++)
			observation.expected[measure] = expected_time(
				trial, used ? &baselines.items[observation.baselines[0]] : &typical,
				used ? &baselines.items[observation.baselines[used - 1]] : &typical,
				measure);
		if (profile->runs.items[experiment->run]->id && !trial->measurement->is_aligned &&
		    baseline.visits < ENOUGH_UNALIGNED_VISITS)
			continue;
		observation.gain = observation.raw_gain = 1 - trial->cost / baseline.cost;
		observation.dose =
			(double)experiment->credited / (double)trial->visits / baseline.visit_time;
		PUSH(&result.list, observation);
	}
	if (metric != METRIC_MEAN)
		turn_to_percentile(profile, &baselines, &result);
	/* Sorting takes memory of its own. */
	CLEAR(&trials);
	SORT(&result.list, compare_observations);
	return result;
}

size_t observations_of_subject(const struct observations *all, size_t first)
{
	const struct observation *own = &all->list.items[first];
	size_t count = 1;

	while (first + count < all->list.count &&
	       own[count].experiment->subject == own->experiment->subject)
		count++;
	return count;
}
