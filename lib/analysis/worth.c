#include "lib/analysis/worth.h"

#include "lib/analysis/gaussian.h"

/* A smaller stage has too little time for a deviation of its own to matter. */
#define LEAST_STAGE_RATE 0.005
/* Deviations, as shares of the worth of a thread that sets the pace: the usual, and a split. */
#define SMALL_DEVIATION 0.025
#define LARGE_DEVIATION 0.5
/* The first fit lets every deviation grow, or a cap might explain a split away. */
#define FIRST_SPLIT_CHANCE 0.5
/* What the prior chance of a split counts as, in tested subjects. */
#define SPLIT_PRIOR_WEIGHT 3
/* That a thread which nobody is seen to wait for sets the pace by its sleep after all. */
#define DORMANT_CHANCE 0.002
/* In standard deviations: past this a level is taken for an accident, and counts for less. */
#define OUTLIER 3.0
/* Likewise, for the misfit of a draw. */
#define FAR_OUT 5.0

enum { MOST_STAGES = 24, PASSES = 3, STEPS = 6 };

/* A cap's size is a parameter too, near one of a row of values that are this factor apart. */
#define SMALLEST_CAP 0.04
#define CAP_FACTOR 1.5
enum { CAPS = 8, SHARPNESSES = 3, GUESSES = 2 + CAPS * SHARPNESSES };

/* The parameters are the logarithm of the shape's size, the thread's worth, and the deviations. */
enum { SIZE, BASE, DEVIATIONS, MOST_PARAMETERS = DEVIATIONS + MOST_STAGES + MOST_TESTED };

struct deviation {
	const struct stage *stage; /* or NULL, for a tested subject */
	uint64_t tested;
	double rate;
};

/* One shape, and what the parameters would be with it. */
struct guess {
	struct shape shape;
	double prior, log_evidence, weight;
	double least_misfit; /* at the mean of the belief */
	struct gaussian belief;
};

struct fitting {
	struct thread_worth *worth;
	const struct stratum *strata; /* the thread's */
	const equation_list *equations;
	size_t count; /* of parameters */
	struct deviation deviations[MOST_PARAMETERS];
	double means[MOST_PARAMETERS], variances[MOST_PARAMETERS];
	double *doses;	/* for each equation, what each parameter is multiplied by */
	double *noises; /* for each equation */
	struct guess guesses[GUESSES], *best;
	double split_chance;
};

static bool bears_on(const struct fitting *fitting, size_t parameter, const struct stratum *stratum)
{
	const struct deviation *deviation = &fitting->deviations[parameter];

	return activity_can_be_sped_up(stratum->stage->activity) &&
	       (parameter == BASE || deviation->stage == stratum->stage ||
		(deviation->tested & stratum->tested));
}

static void list_deviations(struct fitting *fitting, const struct strata *strata)
{
	const struct stratum *end = fitting->strata + fitting->worth->stratum_count;
	const struct stage *last = NULL;
	uint64_t tested = 0;

	fitting->count = DEVIATIONS;
	for (const struct stratum *stratum = fitting->strata; stratum < end; stratum++) {
		const struct stage *stage = stratum->stage;
		const double rate = strata->stages[stage->index].rate;
		struct deviation *least = &fitting->deviations[DEVIATIONS];

		tested |= stratum->tested;
		if (stage == last || rate < LEAST_STAGE_RATE ||
		    !activity_can_be_sped_up(stage->activity))
			continue;
		last = stage;
		for (size_t i = DEVIATIONS; i < fitting->count; i++)
			least = fitting->deviations[i].rate < least->rate ?
					&fitting->deviations[i] :
					least;
		if (fitting->count < DEVIATIONS + MOST_STAGES)
			least = &fitting->deviations[fitting->count++];
		if (rate > least->rate)
			*least = (struct deviation){ stage, 0, rate };
	}
	for (; tested; tested &= tested - 1)
		fitting->deviations[fitting->count++] =
			(struct deviation){ NULL, tested & -tested,
					    fitting->worth->tested_rates[__builtin_ctzll(tested)] };
}

static void fill_doses(struct fitting *fitting, const struct strata *strata)
{
	for (size_t row = 0; row < fitting->equations->count; row++) {
		const struct equation *equation = &fitting->equations->items[row];

		fitting->noises[row] = equation->variance;
		EACH (portion, equation->portions) {
			const struct stratum *stratum = &strata->list.items[portion->stratum];

			for (size_t i = BASE;
			     stratum->stage->thread == fitting->worth->thread && i < fitting->count;
			     i++)
				if (bears_on(fitting, i, stratum))
					fitting->doses[row * fitting->count + i] +=
						equation->dose_per_rate * portion->rate;
		}
	}
}

static struct shape shape_with(struct shape shape, const double *parameters)
{
	shape.size *= (float)exp(fmin(fmax(parameters[SIZE], -3), 3));
	return shape;
}

static double saved_in(const struct fitting *fitting, size_t row, const double *parameters)
{
	double saved = 0;

	for (size_t i = BASE; i < fitting->count; i++)
		saved += fitting->doses[row * fitting->count + i] * parameters[i];
	return saved;
}

static double miss_of(const struct fitting *fitting, struct shape shape, size_t row,
		      const double *parameters)
{
	return fitting->equations->items[row].level->effect.gain -
	       shape_gain(shape_with(shape, parameters), saved_in(fitting, row, parameters));
}

/* The squared misses of the equations and of the prior, each over its variance. */
static double misfit(const struct fitting *fitting, struct shape shape, const double *parameters)
{
	double sum = 0;

	for (size_t row = 0; row < fitting->equations->count; row++)
		sum += pow(miss_of(fitting, shape, row, parameters), 2) / fitting->noises[row];
	for (size_t i = 0; i < fitting->count; i++)
		sum += pow(parameters[i] - fitting->means[i], 2) / fitting->variances[i];
	return sum;
}

/* The belief if the shape were straight around these parameters. */
static struct gaussian linearise(const struct fitting *fitting, struct shape guessed,
				 const double *parameters)
{
	const double nudge = 1e-3;
	const struct shape shape = shape_with(guessed, parameters);
	const struct shape larger = { shape.form, shape.sharpness,
				      shape.size * (float)(1 + nudge) };
	struct gaussian belief = gaussian_from(fitting->count, fitting->means, fitting->variances);

	for (size_t row = 0; row < fitting->equations->count; row++) {
		const double saved = saved_in(fitting, row, parameters),
			     gain = shape_gain(shape, saved);
		const double slope = (shape_gain(shape, saved + nudge) - gain) / nudge;
		double factors[MOST_PARAMETERS] = { (shape_gain(larger, saved) - gain) / nudge };

		for (size_t i = BASE; i < fitting->count; i++)
			factors[i] = slope * fitting->doses[row * fitting->count + i];
		gaussian_observe(&belief, factors,
				 fitting->equations->items[row].level->effect.gain - gain +
					 slope * saved + factors[SIZE] * parameters[SIZE],
				 fitting->noises[row]);
	}
	gaussian_solve(&belief);
	return belief;
}

/* Gauss and Newton's method, which halves a step that makes things worse. */
static void fit_guess(const struct fitting *fitting, struct guess *guess, const double *start)
{
	const size_t size = fitting->count * sizeof *start;
	double parameters[MOST_PARAMETERS];
	double least = misfit(fitting, guess->shape, memcpy(parameters, start, size));

	for (int step = 0; step < STEPS; step++) {
		gaussian_clear(&guess->belief);
		guess->belief = linearise(fitting, guess->shape, parameters);

		double *next = guess->belief.mean, found = misfit(fitting, guess->shape, next);

		for (int halvings = 0; halvings < 4 && found > least; halvings++) {
			for (size_t i = 0; i < fitting->count; i++)
				next[i] = (next[i] + parameters[i]) / 2;
			found = misfit(fitting, guess->shape, next);
		}
		if (!(found < least))
			break;

		const bool is_close = least - found < 0.05;

		least = found;
		memcpy(parameters, next, size);
		if (is_close)
			break;
	}
	memcpy(guess->belief.mean, parameters, size);
	guess->least_misfit = least;
	guess->log_evidence =
		log(guess->prior) - (least + gaussian_log_determinant(&guess->belief)) / 2;
}

static void list_guesses(struct fitting *fitting)
{
	static const float sharpnesses[SHARPNESSES] = { 0.998f, 0.95f, 0.6f };
	struct guess *guess = fitting->guesses;

	*guess++ = (struct guess){ { SHAPE_STRAIGHT, 0, 1 }, .prior = 0.57 };
	*guess++ = (struct guess){ { SHAPE_STEEPENING, 0, 6 }, .prior = 0.03 };
	for (int i = 0; i < CAPS * SHARPNESSES; i++)
		*guess++ = (struct guess){ { SHAPE_CAPPED, sharpnesses[i / CAPS],
					     (float)(SMALLEST_CAP * pow(CAP_FACTOR, i % CAPS)) },
					   .prior = 0.4 / (CAPS * SHARPNESSES) };
}

/* Each shape is weighed by how well it would have foretold the trials. */
static void fit_guesses(struct fitting *fitting)
{
	struct guess *straight = fitting->best = fitting->guesses;
	const size_t count = fitting->equations->count ? GUESSES : 1;
	double sum = 0;

	fit_guess(fitting, straight, fitting->means);
	for (struct guess *guess = straight + 1; guess < straight + count; guess++) {
		fit_guess(fitting, guess, straight->belief.mean);
		if (guess->log_evidence > fitting->best->log_evidence)
			fitting->best = guess;
	}
	for (struct guess *guess = straight; guess < straight + count; guess++)
		sum += guess->weight =
			fmax(exp(guess->log_evidence - fitting->best->log_evidence), 0);
	for (struct guess *guess = straight; guess < straight + count; guess++)
		guess->weight = sum > 0 ? guess->weight / sum : guess == straight;
}

static double small_variance(const struct fitting *fitting)
{
	return pow(SMALL_DEVIATION * fitting->worth->ceiling / fitting->worth->breadth, 2);
}

/* A lock admits one thread at a time, however many there are. */
static double large_variance(const struct fitting *fitting, const struct deviation *deviation)
{
	const struct thread_worth *worth = fitting->worth;
	const struct stage *stage = deviation->stage;
	const double concentration =
		worth->may_hold_up && deviation->rate > 0 ? worth->rate / deviation->rate : 1;

	return pow(LARGE_DEVIATION * worth->ceiling * concentration, 2) /
	       (stage && stage->activity == ACTIVITY_HOLDING ? 1 : worth->breadth);
}

static double mean_worth(const struct fitting *fitting)
{
	double saved = 0, rate = 0;

	for (size_t at = 0; at < fitting->worth->stratum_count; at++) {
		rate += bears_on(fitting, BASE, &fitting->strata[at]) ? fitting->strata[at].rate :
									0;
		for (size_t i = BASE; i < fitting->count; i++)
			if (bears_on(fitting, i, &fitting->strata[at]))
				saved += fitting->strata[at].rate * fitting->best->belief.mean[i];
	}
	return rate > 0 ? saved / rate : 0;
}

/* Time that is worth all, or nothing, is so throughout. Only a worth in between can be a mix. */
static double room_for_a_mix(const struct fitting *fitting)
{
	const double worth = fmin(mean_worth(fitting) / fitting->worth->ceiling, 1);

	return fmin(4 * fabs(worth * (1 - worth)) * fitting->worth->breadth, 1);
}

/* How much better a large deviation than a small one would foretell the trials. */
static double odds_of_split(const struct fitting *fitting, size_t parameter)
{
	const struct gaussian *belief = &fitting->best->belief;
	const double variance = gaussian_variance(belief, parameter);
	const double precision = fmax(1 / variance - 1 / fitting->variances[parameter], 1e-9);
	const double square = pow(belief->mean[parameter] / variance / precision, 2);
	const double small = small_variance(fitting) + 1 / precision;
	const double large =
		large_variance(fitting, &fitting->deviations[parameter]) + 1 / precision;

	return sqrt(small / large) * exp(fmin(square * (1 / small - 1 / large) / 2, 50));
}

static double updated(double chance, double odds)
{
	return chance * odds / (chance * odds + 1 - chance);
}

static void set_variance(struct fitting *fitting, size_t parameter, double split_chance)
{
	fitting->variances[parameter] =
		small_variance(fitting) +
		split_chance * large_variance(fitting, &fitting->deviations[parameter]);
}

/* Stages differ far more often than the code within one, and a lock or a sleep most of all. */
static double stage_split_chance(const struct fitting *fitting, const struct stage *stage,
				 double mix)
{
	if (fitting->worth->is_dormant && stage->activity == ACTIVITY_WAITING)
		return DORMANT_CHANCE;
	return (stage->activity == ACTIVITY_RUNNING ? 0.02 : 0.1) + 0.6 * mix;
}

/* The more tested subjects agree with their stage, the less the untested ones are doubted. */
static void judge_splits(struct fitting *fitting)
{
	const double mix = room_for_a_mix(fitting), expected = 0.005 + 0.1 * mix;
	double odds[MOST_PARAMETERS];

	for (size_t i = DEVIATIONS; i < fitting->count; i++)
		odds[i] = odds_of_split(fitting, i);
	fitting->split_chance = expected;
	for (int round = 0; round < 20; round++) {
		double sum = SPLIT_PRIOR_WEIGHT * expected, count = SPLIT_PRIOR_WEIGHT;

		for (size_t i = DEVIATIONS; i < fitting->count; i++) {
			sum += fitting->deviations[i].stage ?
				       0 :
				       updated(fitting->split_chance, odds[i]);
			count += !fitting->deviations[i].stage;
		}
		fitting->split_chance = sum / count;
	}
	for (size_t i = DEVIATIONS; i < fitting->count; i++) {
		const struct stage *stage = fitting->deviations[i].stage;

		set_variance(fitting, i,
			     updated(stage ? stage_split_chance(fitting, stage, mix) :
					     fitting->split_chance,
				     odds[i]));
	}
}

static void discount_outliers(struct fitting *fitting)
{
	for (size_t row = 0; row < fitting->equations->count; row++)
		fitting->noises[row] = fmax(fitting->equations->items[row].variance,
					    pow(miss_of(fitting, fitting->best->shape, row,
							fitting->best->belief.mean) /
							OUTLIER,
						2));
}

static void set_first_priors(struct fitting *fitting)
{
	const double full = fitting->worth->ceiling / fitting->worth->breadth;

	fitting->variances[SIZE] = pow(log(CAP_FACTOR) * 0.7, 2);
	fitting->means[BASE] = 0.5 / fitting->worth->breadth;
	fitting->variances[BASE] = pow(0.6 * full, 2);
	if (fitting->worth->is_dormant) {
		fitting->means[BASE] = 0;
		fitting->variances[BASE] = small_variance(fitting);
	}
	for (size_t i = DEVIATIONS; i < fitting->count; i++)
		set_variance(fitting, i, FIRST_SPLIT_CHANCE);
}

void draw_normal(struct random *random, draws values)
{
	double squares = 0;

	for (int i = 0; i < DRAWS; i += 2)
		squares += 2 * pow(values[i] = (float)random_normal(random), 2);
	for (int i = 0; i < DRAWS; i += 2)
		values[i + 1] = -(values[i] /= (float)sqrt(squares / DRAWS));
}

/* The belief takes the shape to be straight. Where every trial is at a cap, that leaves the worth
 * so free that a draw may turn the gain into a loss, which the same trials rule out. Such a draw is
 * pulled in until its misfit is one that a straight shape could give. */
static void place_draw(const struct fitting *fitting, const struct guess *guess,
		       const double *deviation, double *parameters)
{
	const double *mean = guess->belief.mean, count = (double)fitting->count;
	const double most = guess->least_misfit + count + FAR_OUT * sqrt(2 * count);
	double reach = 1;

	do {
		for (size_t i = 0; i < fitting->count; i++)
			parameters[i] = mean[i] + reach * deviation[i];
		reach *= 0.8;
	} while (guess->shape.form == SHAPE_CAPPED && reach > 0.1 &&
		 misfit(fitting, guess->shape, parameters) > most);
}

static void draw_worths(const struct fitting *fitting, draws *worths)
{
	AUTO_FREE draws *drawn = allocate(fitting->count, sizeof *drawn);
	struct random random = { fitting->worth->thread->index + 1 };
	const struct guess *guess = fitting->guesses;
	double covered = guess->weight;

	for (size_t i = 0; i < fitting->count; i++)
		draw_normal(&random, drawn[i]);
	for (int draw = 0; draw < DRAWS; draw++) {
		double deviation[MOST_PARAMETERS] = { 0 }, parameters[MOST_PARAMETERS] = { 0 };

		/* Each shape gets its share of the pairs. */
		while (covered * DRAWS < (draw | 1))
			covered += (++guess)->weight;
		for (size_t i = 0; i < fitting->count; i++)
			deviation[i] = drawn[i][draw];
		gaussian_deviate(&guess->belief, deviation);
		place_draw(fitting, guess, deviation, parameters);
		for (size_t i = 0; i < fitting->count; i++)
			drawn[i][draw] = (float)parameters[i];
		fitting->worth->shapes[draw] = shape_with(guess->shape, parameters);
	}
	for (size_t at = 0; at < fitting->worth->stratum_count; at++)
		for (size_t i = BASE; i < fitting->count; i++)
			if (bears_on(fitting, i, &fitting->strata[at]))
				for (int draw = 0; draw < DRAWS; draw++)
					worths[fitting->worth->first_stratum + at][draw] +=
						drawn[i][draw];
}

void worth_fit(struct thread_worth *worth, const struct strata *strata,
	       const equation_list *equations, draws *worths)
{
	AUTO_FREE struct fitting *fitting = NEW(struct fitting);

	*fitting = (struct fitting){ worth, &strata->list.items[worth->first_stratum],
				     .equations = equations };
	list_deviations(fitting, strata);

	AUTO_FREE double *doses = fitting->doses =
		allocate(equations->count * fitting->count, sizeof *doses);
	AUTO_FREE double *noises = fitting->noises = allocate(equations->count, sizeof *noises);

	fill_doses(fitting, strata);
	list_guesses(fitting);
	set_first_priors(fitting);
	fit_guesses(fitting);
	for (int pass = 1; pass < PASSES; pass++) {
		judge_splits(fitting);
		discount_outliers(fitting);
		fit_guesses(fitting);
	}
	draw_worths(fitting, worths);
	worth->unevenness =
		sqrt(small_variance(fitting) +
		     fitting->split_chance * large_variance(fitting, &(struct deviation){ 0 }));
	EACH (equation, equations)
		worth->has_pauses |= equation->level->has_pauses;
	for (size_t i = 0; i < GUESSES; i++)
		gaussian_clear(&fitting->guesses[i].belief);
}
