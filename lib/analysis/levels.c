#include "lib/analysis/levels.h"

#include "lib/analysis/correct.h"

#include <math.h>

/* The scatter that is expected counts as this many trials against a level's own. */
#define EXPECTED_WEIGHT 5
/* Neighbouring trials share a baseline, so their errors do not average out as fast. */
#define SHARED_BASELINES (4.0 / 3)
/* Of one trial in which nobody paused, as a share of its dose. */
#define UNPAUSED_NOISE 0.01
/* Work is the measure only where its scatter is below this share of the visits'. */
#define STEADIER 0.5

/* A level's variance as its own trials tell it, and as the baselines lead one to expect. */
struct scatter {
	double own, expected;
};

struct scatters {
	struct scatter by_visits, by_work;
};

typedef VECTOR(struct scatters) scatter_list;

/* What is summed for a level. Ratios of sums stay true where the work comes in lumps, as means or
 * medians of ratios do not. */
struct trial {
	double time, expected, credited;
};

/* A team may hold a thread that only seems to keep in step, so it has to be clearly steadier. */
static enum measure work_measure(const struct observations *all)
{
	return all->placebos[BY_TEAM_WORK].scatter < STEADIER * all->placebos[BY_WORK].scatter ?
		       BY_TEAM_WORK :
		       BY_WORK;
}

static struct trial trial_of(const struct observation *one, const struct observations *all,
			     bool has_pauses, enum measure measure)
{
	const struct experiment *experiment = one->experiment;

	if (!has_pauses)
		return (struct trial){
			(double)experiment->duration + (double)experiment->paused,
			fmax((double)experiment->duration + (double)experiment->delay, 1),
			(double)experiment->credited
		};
	measure = one->expected[measure] > 0 ? measure : BY_VISITS;
	return (struct trial){ one->time, one->expected[measure] * all->placebos[measure].ratio,
			       (double)experiment->credited };
}

static struct scatter sum_trials(struct level *level, const struct observation *own,
				 const struct observations *all, enum measure measure)
{
	struct effect *effect = measure == BY_VISITS ? &level->by_visits : &level->by_work;
	const double count = (double)level->count;
	struct trial sum = { 0 };
	double squares = 0;

	for (size_t i = 0; i < level->count; i++) {
		const struct trial trial = trial_of(&own[i], all, level->has_pauses, measure);

		sum = (struct trial){ sum.time + trial.time, sum.expected + trial.expected,
				      sum.credited + trial.credited };
	}
	effect->gain = 1 - sum.time / sum.expected;
	effect->dose = sum.credited / sum.expected;

	/* A trial in which the subject ran more gains more, which is no noise. */
	const double worth = effect->dose > 0 ? fmin(fmax(effect->gain / effect->dose, 0), 1) : 0;

	for (size_t i = 0; i < level->count; i++) {
		const struct trial trial = trial_of(&own[i], all, level->has_pauses, measure);

		squares += pow(trial.expected * (1 - effect->gain) - trial.time -
				       worth * (trial.credited - effect->dose * trial.expected),
			       2);
	}
	/* A percentile's noise is all the trial's, so it shrinks with the gain. A mean's is half
	 * its baselines'. */
	const double left = 1 - fmax(effect->gain, 0) / (all->metric == METRIC_MEAN ? 2 : 1);

	return (struct scatter){
		count > 1 ? squares / pow(sum.expected, 2) * count / (count - 1) : 0,
		level->has_pauses ? all->placebos[measure].scatter / sum.expected * left * left :
				    pow(UNPAUSED_NOISE * effect->dose, 2) / count
	};
}

static void describe_level(struct level *level, const struct observation *own,
			   const struct observations *all)
{
	AUTO_FREE double *gains = allocate(level->count, sizeof *gains);
	double selected = 0, duration = 0;
	size_t with_work = 0;

	for (size_t i = 0; i < level->count; i++) {
		gains[i] = own[i].raw_gain;
		with_work += own[i].expected[work_measure(all)] > 0;
		level->samples += (double)own[i].experiment->selected_samples;
		selected += own[i].own_baseline ? (double)own[i].own_baseline->selected_time : 0;
		duration += own[i].own_baseline ? (double)own[i].own_baseline->duration : 0;
	}
	level->raw = quartiles(gains, level->count);
	level->baseline_rate = selected / fmax(duration, 1);
	level->has_work = level->has_pauses && 2 * with_work > level->count &&
			  all->placebos[work_measure(all)].scatter <
				  STEADIER * all->placebos[BY_VISITS].scatter;
}

static double speedup_of(const struct observation *one)
{
	return round(100 * one->speedup) / 100;
}

static int compare_speedups(const void *a, const void *b)
{
	return ORDER(speedup_of(a), speedup_of(b));
}

static void add_levels(level_list *levels, scatter_list *scatters, struct level like,
		       const struct observation *observations, size_t count,
		       const struct observations *all)
{
	AUTO_FREE struct observation *own =
		memcpy(allocate(count, sizeof *own), observations, count * sizeof *own);

	qsort(own, count, sizeof *own, compare_speedups);
	for (size_t at = 0; at < count;) {
		struct level level = like;

		level.speedup = speedup_of(&own[at]);
		while (at + level.count < count &&
		       speedup_of(&own[at + level.count]) == level.speedup)
			level.count++;
		describe_level(&level, own + at, all);

		const struct scatters scatter = { sum_trials(&level, own + at, all, BY_VISITS),
						  sum_trials(&level, own + at, all,
							     work_measure(all)) };

		if (isfinite(level.by_visits.gain + level.by_work.gain +
			     scatter.by_visits.expected)) {
			PUSH(levels, level);
			PUSH(scatters, scatter);
		}
		at += level.count;
	}
}

static struct scatter scatter_by(const struct scatters *scatters, enum measure measure)
{
	return measure == BY_VISITS ? scatters->by_visits : scatters->by_work;
}

/* Pauses add noise of their own, so trials scatter more than baselines: by this factor. */
static double excess_scatter(const level_list *levels, const scatter_list *scatters,
			     enum measure measure)
{
	double sum = 1.5 * EXPECTED_WEIGHT, freedom = EXPECTED_WEIGHT;

	for (size_t i = 0; i < levels->count; i++) {
		const struct scatter scatter = scatter_by(&scatters->items[i], measure);
		const double own_freedom =
			levels->items[i].has_pauses ? (double)levels->items[i].count - 1 : 0;

		sum += own_freedom * fmin(scatter.own / scatter.expected, 20);
		freedom += own_freedom;
	}
	return fmax(sum / freedom, 0.5);
}

static void set_variances(level_list *levels, const scatter_list *scatters, enum measure measure)
{
	const double excess = excess_scatter(levels, scatters, measure);

	for (size_t i = 0; i < levels->count; i++) {
		struct level *level = &levels->items[i];
		const struct scatter scatter = scatter_by(&scatters->items[i], measure);
		const double freedom = (double)level->count - 1;

		(measure == BY_VISITS ? &level->by_visits : &level->by_work)->variance =
			SHARED_BASELINES *
			(EXPECTED_WEIGHT * scatter.expected * (level->has_pauses ? excess : 1) +
			 freedom * scatter.own) /
			(EXPECTED_WEIGHT + freedom);
	}
}

level_list levels_of(const struct profile *profile, const struct observations *all,
		     enum point_kind kind)
{
	AUTO_FREE scatter_list scatters = { 0 };
	level_list levels = { 0 };

	for (size_t at = 0, count; at < all->list.count; at += count) {
		const struct observation *own = &all->list.items[at];

		count = observations_of_subject(all, at);
		add_levels(&levels, &scatters,
			   (struct level){ profile->subjects.items[own->experiment->subject],
					   .has_pauses = kind != POINT_THROUGHPUT ||
							 !ran_unpaused(own, count) },
			   own, count, all);
	}
	set_variances(&levels, &scatters, BY_VISITS);
	set_variances(&levels, &scatters, BY_WORK);
	EACH (level, &levels)
		level->by_visits.variance +=
			all->reference_variance * pow(1 - level->by_visits.gain, 2);
	return levels;
}

void levels_merge(level_list *levels, const struct level *level)
{
	EACH (known, levels) {
		if (known->speedup != level->speedup)
			continue;

		const double part = (double)level->count / (double)(known->count + level->count);
		struct effect *effect = &known->effect;

		effect->dose += part * (level->effect.dose - effect->dose);
		effect->gain += part * (level->effect.gain - effect->gain);
		effect->variance =
			pow(1 - part, 2) * effect->variance + part * part * level->effect.variance;
		known->raw = part > 0.5 ? level->raw : known->raw;
		known->count += level->count;
		known->samples += level->samples;
		return;
	}
	PUSH(levels, *level);
}
