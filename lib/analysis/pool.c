#include "lib/analysis/pool.h"

#include "lib/analysis/drift.h"

/* What the method itself may get wrong, however many trials there are: a share of the gain, and
 * where threads pause a share of the dose. A loss comes from contention, which pauses disturb far
 * more. Chosen so that 19 of 20 intervals of `make accuracy` hold the real gain. */
#define ERROR_OF_GAIN 0.045
#define ERROR_OF_LOSS 0.35
#define ERROR_OF_DOSE 0.02
/* A level with more of its dose in a second kind of thread speaks of the two together. */
#define MOST_ELSEWHERE 0.1
/* Two halves at a barrier gain nothing alone and all together; a thread with slack adds nothing. */
#define TOGETHER_MEAN 0.1
#define TOGETHER_SPREAD 0.35
/* In a queue, saving time for one request saves it for those behind it too. */
#define LATENCY_CEILING 1.6
/* So halving any one thread's time may take this many halves off a latency. */
#define QUEUE_CEILING 2.0
/* The runtime's rate of a subject, by whole steps, may exceed that by samples by this factor. */
#define RATES_DIFFER 1.15
/* As a share of the gain. */
#define USUAL_MISFIT 0.05
/* The causes of a tail hide each other, so their gains are far from adding up. */
#define TAIL_MISFIT 0.3
/* The slope is the gain for each unit of so small a speedup. */
#define SLIGHT_SPEEDUP 0.05

enum { FEWEST_TO_CORRECT = 4 };

/* What a subject would save in one kind of thread at a speedup of 1, before any cap. */
struct saving {
	const struct thread_worth *worth;
	draws saved;
};

struct savings {
	VECTOR(struct saving) list;
	const float *together; /* or NULL */
	double joint_dose, paused_dose;
};

/* The dose of a subject that its stages' experiments do not vouch for. Code that is all of its
 * stage, or the same as a tested subject, cannot be worth anything else. */
static double untested_rate(const struct pool *pool, const struct thread_worth *worth,
			    const struct portion *first, const struct portion *end)
{
	const struct strata *strata = pool->strata;
	double shared[MOST_TESTED] = { 0 }, rate = 0, apart = 0, in_stage = 0, likeness = 0;

	for (const struct portion *portion = first; portion < end; portion++) {
		const struct stratum *stratum = &strata->list.items[portion->stratum];

		if (!activity_can_be_sped_up(stratum->stage->activity))
			continue;
		rate += portion->rate;
		in_stage += portion->rate;
		for (uint64_t bits = stratum->tested; bits; bits &= bits - 1)
			shared[__builtin_ctzll(bits)] += portion->rate;
		if (portion + 1 < end &&
		    strata->list.items[portion[1].stratum].stage == stratum->stage)
			continue;
		apart += in_stage *
			 fmax(1 - in_stage / strata->stages[stratum->stage->index].rate, 0);
		in_stage = 0;
	}
	for (size_t i = 0; i < strata->tested.count; i++)
		if (shared[i] > 0)
			likeness = fmax(likeness,
					shared[i] / (rate + worth->tested_rates[i] - shared[i]));
	return apart * fmax(1 - likeness, 0);
}

/* The variance of its rate. A subject that has all of its thread's samples has none. */
static double sampling_variance(const struct pool *pool, const struct thread_worth *worth,
				const struct portion *first, const struct portion *end)
{
	double variance = 0, rate = 0;

	for (const struct portion *portion = first; portion < end; portion++) {
		const struct stage *stage = pool->strata->list.items[portion->stratum].stage;

		if (activity_can_be_sped_up(stage->activity)) {
			variance += portion->rate * pool->strata->stages[stage->index].sample_rate;
			rate += portion->rate;
		}
	}
	return rate > 0 ? variance * fmax(1 - rate / worth->rate, 0) / (rate * rate) : 0;
}

static void add_saving(const struct pool *pool, struct savings *savings,
		       const struct portion *first, const struct portion *end)
{
	const struct stratum *strata = pool->strata->list.items;
	const struct thread_worth *worth =
		&pool->threads[strata[first->stratum].stage->thread->index];
	const float untested = (float)(worth->unevenness * untested_rate(pool, worth, first, end));
	const float sampling = (float)sqrt(fmin(sampling_variance(pool, worth, first, end), 1));
	struct saving *saving = PUSH(&savings->list, (struct saving){ .worth = worth });
	float *restrict saved = saving->saved, drift = 0;

	for (const struct portion *portion = first; portion < end; portion++) {
		const float *restrict worths = pool->worths[portion->stratum], rate = portion->rate;

		for (int draw = 0; draw < DRAWS; draw++)
			saved[draw] += rate * worths[draw];
		if (!activity_can_be_sped_up(strata[portion->stratum].stage->activity))
			continue;
		drift += rate * (float)worth->drift_error;
		savings->paused_dose +=
			worth->has_pauses ? rate * pool->dose_per_rate / worth->breadth : 0;
	}
	for (int draw = 0; draw < DRAWS; draw++)
		saved[draw] =
			(float)pool->dose_per_rate *
			(saved[draw] * (1 + sampling * pool->sample_luck[draw]) +
			 untested * pool->untested_luck[draw] + drift * pool->drift_luck[draw]);
}

static uint64_t lesser_index(struct leading_threads threads)
{
	return threads.first->index < threads.second->index ? threads.first->index :
							      threads.second->index;
}

static uint64_t sum_of_indexes(struct leading_threads threads)
{
	return threads.first->index + threads.second->index;
}

static struct savings savings_of(const struct pool *pool, const portion_list *portions)
{
	const struct stratum *strata = pool->strata->list.items;
	const struct leading_threads threads = portions_threads(pool->strata, portions);
	struct savings savings = { 0 };

	for (size_t at = 0, end; at < portions->count; at = end) {
		const struct thread_kind *thread =
			strata[portions->items[at].stratum].stage->thread;

		for (end = at + 1; end < portions->count; end++)
			if (strata[portions->items[end].stratum].stage->thread != thread)
				break;
		add_saving(pool, &savings, &portions->items[at], &portions->items[end]);
	}
	if (!threads.second)
		return savings;
	savings.together =
		table_get(&pool->together, lesser_index(threads), sum_of_indexes(threads)) ?:
			pool->untried_together;
	savings.joint_dose =
		pool->dose_per_rate *
		fmin(threads.first_rate / pool->threads[threads.first->index].breadth,
		     threads.second_rate / pool->threads[threads.second->index].breadth);
	return savings;
}

static void gains_at(const struct savings *savings, double speedup, draws gains)
{
	for (int draw = 0; draw < DRAWS; draw++)
		gains[draw] =
			savings->together ?
				(float)(speedup * savings->joint_dose * savings->together[draw]) :
				0;
	EACH (saving, &savings->list)
		for (int draw = 0; draw < DRAWS; draw++)
			gains[draw] += (float)shape_gain(saving->worth->shapes[draw],
							 speedup * saving->saved[draw]);
}

static struct estimate estimate_of(const struct savings *savings, double speedup, const draws gains)
{
	double sum = 0, squares = 0;

	for (int draw = 0; draw < DRAWS; draw++) {
		sum += gains[draw];
		squares += (double)gains[draw] * gains[draw];
	}

	const double mean = sum / DRAWS;

	return estimate_around(mean,
			       sqrt(fmax(squares / DRAWS - mean * mean, 0) +
				    pow((mean < 0 ? ERROR_OF_LOSS : ERROR_OF_GAIN) * mean, 2) +
				    pow(ERROR_OF_DOSE * speedup * savings->paused_dose, 2)),
			       DRAWS / 2);
}

/* It is announced only if nearly every draw falls well short of its slope, and ends flat. */
static double knee_of(const struct curve *curve, const draws slight, const draws whole)
{
	const double three_quarters = curve->points.items[2].gain.value;
	int bent = 0;

	for (int draw = 0; draw < DRAWS; draw++)
		bent += slight[draw] > 0 && whole[draw] < 0.8 * slight[draw] / SLIGHT_SPEEDUP;
	return bent >= 0.95 * DRAWS && three_quarters > 0.92 * curve->whole.value ?
		       curve->whole.value / curve->slope.value :
		       NAN;
}

struct curve pool_predict(const struct pool *pool, const portion_list *portions)
{
	enum { POINTS = 4 };
	AUTO_FREE struct savings savings = savings_of(pool, portions);
	struct curve curve = { .freedom = DRAWS / 2 };
	draws slight, gains;

	gains_at(&savings, SLIGHT_SPEEDUP, slight);
	curve.slope =
		estimate_scaled(estimate_of(&savings, SLIGHT_SPEEDUP, slight), 1 / SLIGHT_SPEEDUP);
	for (int i = 1; i <= POINTS; i++) {
		const double speedup = (double)i / POINTS;

		gains_at(&savings, speedup, gains);
		PUSH(&curve.points,
		     (struct curve_point){ speedup, estimate_of(&savings, speedup, gains),
					   .raw = { NAN, NAN, NAN } });
	}
	curve.half = curve.points.items[POINTS / 2 - 1].gain;
	curve.whole = curve.points.items[POINTS - 1].gain;
	curve.knee = knee_of(&curve, slight, gains);
	return curve;
}

struct estimate pool_predict_at(const struct pool *pool, const portion_list *portions,
				double speedup)
{
	AUTO_FREE struct savings savings = savings_of(pool, portions);
	draws gains;

	gains_at(&savings, speedup, gains);
	return estimate_of(&savings, speedup, gains);
}

double portions_most_rate(const struct strata *strata, const portion_list *portions)
{
	const double rate = portions_rate(strata, portions, NULL);
	double variance = 0;

	EACH (portion, portions)
		variance += portion->rate *
			    strata->stages[strata->list.items[portion->stratum].stage->index]
				    .sample_rate;
	return rate > 0 ? (1 + 2 * ERROR_OF_GAIN) * rate + 2 * sqrt(variance) + variance / rate : 0;
}

static void describe_threads(struct pool *pool, const struct subject_total *totals)
{
	const struct strata *strata = pool->strata;

	EACH (stratum, &strata->list) {
		struct thread_worth *worth = &pool->threads[stratum->stage->thread->index];
		const double rate =
			activity_can_be_sped_up(stratum->stage->activity) ? stratum->rate : 0;

		if (worth->stratum_count++ == 0)
			worth->first_stratum = stratum - strata->list.items;
		worth->thread = stratum->stage->thread;
		worth->is_dormant = totals[worth->thread->subject->index].is_dormant;
		worth->rate += rate;
		worth->breadth = fmax(worth->rate * pool->dose_per_rate, 1);
		for (uint64_t bits = stratum->tested; bits; bits &= bits - 1)
			worth->tested_rates[__builtin_ctzll(bits)] += rate;
	}
}

static const portion_list *portions_of(const struct pool *pool, const struct level *level)
{
	return &pool->strata
			->portions[AS_SELECTED][(level->subject->code ?: level->subject)->index];
}

static double variance_with_method(const struct level *level, double breadth)
{
	const struct effect effect = level->effect;

	return effect.variance + pow(ERROR_OF_GAIN * effect.gain, 2) + 1e-10 +
	       (level->has_pauses ? pow(ERROR_OF_DOSE * effect.dose / breadth, 2) : 0);
}

/* The dose that was credited is exact, but it can mislead in two ways. A sleep is credited only if
 * it ends within the trial. And a thread that nothing holds back answers a speedup by running
 * more often, which is an effect and no dose. Nor does a percentile follow how often its cause
 * happened to run. */
static double dose_per_rate(const struct pool *pool, const struct level *level, double rate)
{
	const double usual = level->speedup * pool->dose_per_rate;
	double waiting = 0;

	EACH (portion, portions_of(pool, level)) {
		const struct stage *stage = pool->strata->list.items[portion->stratum].stage;

		if (stage->activity == ACTIVITY_WAITING &&
		    (!level->subject->thread || stage->thread == level->subject->thread))
			waiting += portion->rate;
	}
	if (!level->has_pauses)
		return level->effect.dose / rate;
	if (2 * waiting > rate || pool->metric != METRIC_MEAN)
		return usual;
	return fmin(level->effect.dose / rate,
		    usual * fmax(level->baseline_rate / rate / RATES_DIFFER, 1) *
			    (1 + 1 / sqrt(fmax(level->samples, 1))));
}

/* The pool takes gains to add up, and a thread to have one shape. Neither is quite so, and a
 * subject's own trials tell by how much: the more, the surer they are and the more they differ. */
struct estimate pool_correct(const struct pool *pool, const struct level *level,
			     struct estimate pooled)
{
	const portion_list *portions = portions_of(pool, level);
	const double rate = portions_rate(pool->strata, portions, level->subject->thread);
	const double speedup = dose_per_rate(pool, level, rate) / pool->dose_per_rate;
	const double part = speedup / level->speedup; /* of the usual dose that its trials had */

	if (!(part > 0.5) || level->count < FEWEST_TO_CORRECT)
		return pooled;

	const double miss =
		(level->effect.gain - pool_predict_at(pool, portions, speedup).value) / part;
	const double noise = level->effect.variance / (part * part);
	const double usual = metric_is_tail(pool->metric) ? TAIL_MISFIT : USUAL_MISFIT;
	const double misfit = fmax(pow(usual * pooled.value, 2), miss * miss - 4 * noise);
	const double trust = misfit / (misfit + noise + 1e-12),
		     error = (pooled.high - pooled.low) / 4;

	return estimate_around(pooled.value + trust * miss,
			       sqrt(error * error + trust * fmin(noise, miss * miss)), DRAWS / 2);
}

/* `groups` has a list for each kind of thread, and then one for levels that span two. */
static void group_level(const struct pool *pool, struct level *level, level_choice *groups,
			size_t joint)
{
	const struct thread_kind *only = level->subject->thread;
	const struct leading_threads threads =
		portions_threads(pool->strata, portions_of(pool, level));

	if (portions_rate(pool->strata, portions_of(pool, level), only) > 0)
		PUSH(&groups[only ? only->index :
			     threads.first_rate >= (1 - MOST_ELSEWHERE) * threads.rate ?
				    threads.first->index :
				    joint],
		     level);
}

static void fit_thread(const struct pool *pool, struct thread_worth *worth,
		       const level_choice *levels)
{
	AUTO_FREE equation_list equations = { 0 };

	worth->drift_error = drift_settle(levels, worth->breadth);
	EACH (each, levels) {
		const struct level *level = *each;
		const portion_list *portions = portions_of(pool, level);
		const double rate = portions_rate(pool->strata, portions, level->subject->thread);
		const double elsewhere =
			1 - portions_rate(pool->strata, portions, worth->thread) / rate;
		const double dose = dose_per_rate(pool, level, rate);

		if (dose > 0)
			PUSH(&equations,
			     (struct equation){ level, portions, dose,
						variance_with_method(level, worth->breadth) +
							pow(elsewhere * dose * rate / 2, 2) });
	}
	worth->ceiling = pool->is_of_latency ? LATENCY_CEILING : 1;
	worth->may_hold_up = pool->is_of_latency && pool->metric != METRIC_P50;
	worth->is_dormant &= !worth->may_hold_up;
	if (pool->is_of_latency && worth->rate > 0)
		worth->ceiling =
			fmax(worth->ceiling, QUEUE_CEILING / (worth->rate * pool->dose_per_rate));
	worth_fit(worth, pool->strata, &equations, pool->worths);
}

/* For each draw, the precision and the precision times the mean of what two kinds add together. */
struct joint_belief {
	double precision;
	double sums[DRAWS];
};

static void learn_jointly(const struct pool *pool, const struct level *level, struct table *beliefs)
{
	const struct leading_threads threads =
		portions_threads(pool->strata, portions_of(pool, level));
	struct joint_belief *belief = table_ensure(beliefs, lesser_index(threads),
						   sum_of_indexes(threads), sizeof *belief);
	AUTO_FREE struct savings savings = savings_of(pool, portions_of(pool, level));
	const double speedup = dose_per_rate(pool, level, threads.rate) / pool->dose_per_rate;
	const double dose = speedup * savings.joint_dose;
	const double variance = variance_with_method(level, 1);
	draws gains;

	savings.together = NULL;
	gains_at(&savings, speedup, gains);
	belief->precision += dose * dose / variance;
	for (int draw = 0; draw < DRAWS; draw++)
		belief->sums[draw] += dose * (level->effect.gain - gains[draw]) / variance;
}

static void draw_together(const struct joint_belief *belief, const draws luck, draws together)
{
	const double prior = 1 / pow(TOGETHER_SPREAD, 2), precision = prior + belief->precision;

	for (int draw = 0; draw < DRAWS; draw++)
		together[draw] = (float)((prior * TOGETHER_MEAN + belief->sums[draw]) / precision +
					 luck[draw] / sqrt(precision));
}

/* Whatever the two kinds' own worths leave unexplained is put down to speeding up both. */
static void fit_together(struct pool *pool, const level_choice *joint, struct random *random)
{
	struct table beliefs = { 0 };
	draws luck;

	draw_normal(random, luck);
	draw_together(&(struct joint_belief){ 0 }, luck, pool->untried_together);
	drift_settle(joint, 1);
	EACH (level, joint)
		learn_jointly(pool, *level, &beliefs);
	for (const struct table_entry *entry = beliefs.entries;
	     entry && entry < beliefs.entries + beliefs.capacity; entry++)
		if (entry->value)
			draw_together(entry->value, luck,
				      table_ensure(&pool->together, entry->first, entry->second,
						   sizeof(draws)));
	table_clear(&beliefs, free);
}

struct pool pool_fit(const struct analysis *analysis, level_list *levels,
		     const struct observations *all, enum point_kind kind)
{
	const struct profile *profile = analysis->profile;
	const struct strata *strata = &analysis->strata;
	struct pool pool = { strata,
			     kind == POINT_LATENCY,
			     all->metric,
			     all->dose_per_rate,
			     allocate(strata->list.count, sizeof *pool.worths),
			     .threads = allocate(profile->threads.count, sizeof *pool.threads) };
	const size_t kinds = profile->threads.count;
	AUTO_FREE level_choice *groups = allocate(kinds + 1, sizeof *groups);
	struct random random = { 0 };

	draw_normal(&random, pool.untested_luck);
	draw_normal(&random, pool.sample_luck);
	draw_normal(&random, pool.drift_luck);
	describe_threads(&pool, analysis->totals);
	EACH (level, levels)
		group_level(&pool, level, groups, kinds);
	for (size_t i = 0; i < kinds; i++)
		if (pool.threads[i].thread)
			fit_thread(&pool, &pool.threads[i], &groups[i]);
	fit_together(&pool, &groups[kinds], &random);
	for (size_t i = 0; i <= kinds; i++)
		CLEAR(&groups[i]);
	return pool;
}

void pool_clear(struct pool *pool)
{
	free(pool->worths);
	free(pool->threads);
	table_clear(&pool->together, free);
}
