/* A result for every subject that has measured time, from the pool of all trials. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/pool.h"

/* An experiment that selects this much of a subject, and little else, tests it directly. */
#define SAME_TIME 0.9

struct inference {
	struct analysis *analysis;
	const struct point *point;
	struct pool pool;
	double *leverages; /* for each kind of thread */
	/* Lists of levels, by their subject's code or else subject, and by its function's name. */
	struct table levels_by_code;
};

/* A shorter sleep does harm only by what its threads then do more often. */
static double most_harm(const struct inference *inference, const portion_list *portions)
{
	const struct analysis *analysis = inference->analysis;
	double harm = 0;

	EACH (portion, portions) {
		const struct stage *stage = analysis->strata.list.items[portion->stratum].stage;
		const struct usage *thread = &analysis->totals[stage->thread->subject->index].usage;

		if (stage->activity == ACTIVITY_WAITING)
			harm += portion->rate * fmin(2 * (double)thread->total /
							     fmax((double)thread->total_wait, 1),
						     1);
		else if (activity_can_be_sped_up(stage->activity))
			harm += portion->rate;
	}
	return harm;
}

/* A thread that loses a fixed part of each second, as to a periodic job's lock, gains more than its
 * time suggests. Its limits are raised by this factor where the trials leave no doubt of that. */
static double leverage_of(const struct inference *inference, const struct thread_kind *thread)
{
	const double speedup = 0.25;
	const struct strata *strata = &inference->analysis->strata;
	const portion_list *portions = &strata->portions[AS_SELECTED][thread->subject->index];
	const double rate = portions_rate(strata, portions, NULL);
	const struct estimate gain = pool_predict_at(&inference->pool, portions, speedup);

	return rate > 0 && rate < 1 && gain.low > speedup * rate ?
		       fmin(gain.value / speedup, 1) / rate :
		       1;
}

static struct possible possible_for(const struct inference *inference, const portion_list *portions,
				    const struct thread_kind *thread)
{
	const struct strata *strata = &inference->analysis->strata;
	const bool is_latency = inference->point->kind == POINT_LATENCY;
	/* All of the time may be in the few requests of the tail. */
	const enum metric metric = inference->pool.metric;
	const double spread = metric_is_tail(metric) ? 1 - metric_share(metric) : 1;
	const double factor =
		is_latency ? MOST_QUEUEING * fmax(inference->pool.dose_per_rate, 1) / spread :
		thread	   ? inference->leverages[thread->index] :
			     1;
	const double ceiling = is_latency ? MOST_QUEUEING : 1;

	return (struct possible){ -fmin(factor * most_harm(inference, portions), 2),
				  fmin(factor * portions_rate(strata, portions, NULL), ceiling),
				  fmin(factor * portions_most_rate(strata, portions), ceiling) };
}

static bool is_direct(const struct inference *inference, const struct level *level,
		      const portion_list *portions)
{
	const struct strata *strata = &inference->analysis->strata;
	const struct subject *subject = level->subject;
	const double tested = portions_rate(
		strata, &strata->portions[AS_SELECTED][(subject->code ?: subject)->index],
		subject->thread);

	return fmin(tested, portions_rate(strata, portions, subject->thread)) >=
	       SAME_TIME * fmax(tested, portions_rate(strata, portions, NULL));
}

static int compare_points(const void *a, const void *b)
{
	return ORDER(((const struct curve_point *)a)->speedup,
		     ((const struct curve_point *)b)->speedup);
}

static void add_direct_level(const struct inference *inference, struct result *result,
			     const portion_list *portions, const struct level *level)
{
	struct curve_point *point = NULL;

	EACH (known, &result->curve.points)
		point = known->speedup == level->speedup ? known : point;
	point = point ?:
			PUSH(&result->curve.points,
			     (struct curve_point){ .speedup = level->speedup,
						   .gain = pool_predict_at(&inference->pool,
									   portions,
									   level->speedup) });
	point->raw = level->raw;
	point->gain = pool_correct(&inference->pool, level, point->gain);
	if (level->speedup == 0.5)
		result->curve.half = point->gain;
	point->experiments = level->count;
	result->experiments += level->count;
}

/* A line that is nearly all of a function tests the function too, and the other way round. */
static level_list direct_levels(const struct inference *inference, const struct subject *subject,
				const portion_list *portions)
{
	const level_choice *own = table_get(&inference->levels_by_code, KEY(subject), 0);
	const level_choice *related =
		subject->kind <= SUBJECT_FUNCTION && subject->function ?
			table_get(&inference->levels_by_code, KEY(subject->function), 0) :
			NULL;
	level_list direct = { 0 };

	for (size_t i = 0; own && i < own->count; i++)
		if (is_direct(inference, own->items[i], portions))
			levels_merge(&direct, own->items[i]);
	for (size_t i = 0; related && i < related->count; i++)
		if (related->items[i]->subject->kind != subject->kind &&
		    is_direct(inference, related->items[i], portions))
			levels_merge(&direct, related->items[i]);
	return direct;
}

static const char *sole_service(const struct strata *strata, const portion_list *portions,
				struct leading_threads threads)
{
	const char *service = threads.first ? threads.first->service : NULL;
	double rate = 0;

	if (!service)
		return NULL;
	EACH (portion, portions)
		if (strata->list.items[portion->stratum].stage->thread->service == service)
			rate += portions_rate(strata, &(portion_list){ portion, 1, 0 }, NULL);
	return rate >= SAME_TIME * threads.rate ? service : NULL;
}

static struct result infer(const struct inference *inference, const struct subject *subject,
			   const struct subject_total *total, const portion_list *portions)
{
	const struct strata *strata = &inference->analysis->strata;
	const struct leading_threads threads = portions_threads(strata, portions);
	const struct subject *whole = subject->code ?: subject;
	struct result result = {
		subject,
		inference->point,
		total,
		pool_predict(&inference->pool, portions),
		.thread = threads.first,
		.thread_share = threads.rate > 0 ? (float)(threads.first_rate / threads.rate) : 1,
		.service = sole_service(strata, portions, threads),
		.is_pooled = true,
		.can_be_selected =
			whole->index != NO_SUBJECT && threads.rate > 0 &&
			portions_rate(strata, &strata->portions[AS_SELECTED][whole->index], NULL) >=
				SAME_TIME * threads.rate
	};

	AUTO_FREE level_list direct = direct_levels(inference, whole, portions);

	EACH (level, &direct)
		add_direct_level(inference, &result, portions, level);
	SORT(&result.curve.points, compare_points);
	result_limit_inferred(&result, possible_for(inference, portions, threads.first));
	return result;
}

static void infer_all(const struct inference *inference)
{
	struct analysis *analysis = inference->analysis;
	const double cpu = (double)analysis->cpu;

	for (size_t i = 0; i < analysis->subject_count; i++) {
		const struct subject *subject = analysis->profile->subjects.items[i];
		const portion_list *portions = &analysis->strata.portions[AS_SHOWN][i];
		const struct subject_total *total = &analysis->totals[i];

		if (portions->count &&
		    (double)usage_time(&total->usage) >= analysis->options.least_share * cpu)
			PUSH(&analysis->ranked[subject->kind],
			     infer(inference, subject, total, portions));
	}
	EACH (each, &analysis->paths) {
		const struct call_path *path = *each;

		if ((double)usage_time(&path->total.usage) >= LEAST_PATH_SHARE * cpu)
			PUSH(&analysis->ranked[SUBJECT_PATH],
			     infer(inference, &path->subject, &path->total, &path->portions));
	}
}

static float *stratum_worths(const struct inference *inference)
{
	const struct strata *strata = &inference->analysis->strata;
	float *worths = allocate(strata->list.count, sizeof *worths);

	EACH (stratum, &strata->list) {
		struct portion whole = { stratum - strata->list.items, (float)stratum->rate };
		const portion_list portions = { &whole, .count = 1 };
		struct result result = { .curve = pool_predict(&inference->pool, &portions) };

		result_limit_inferred(&result,
				      possible_for(inference, &portions, stratum->stage->thread));
		if (result.curve.slope.value > 0 && whole.rate > 0)
			worths[whole.stratum] = (float)result.curve.slope.value / whole.rate;
		CLEAR(&result.curve.points);
	}
	return worths;
}

static void file_level(struct inference *inference, struct level *level, const void *key)
{
	level_choice *levels =
		table_ensure(&inference->levels_by_code, KEY(key), 0, sizeof *levels);

	PUSH(levels, level);
}

void analysis_infer(struct analysis *analysis, struct point_total *total,
		    const struct observations *all)
{
	const struct point *point = total->point;
	AUTO_FREE level_list levels = levels_of(analysis->profile, all, point->kind);
	struct inference inference = { analysis, .point = point };
	bool has_dose = false;

	EACH (level, &levels)
		has_dose |= level->by_visits.dose > 0;
	if (!has_dose)
		return;
	inference.pool = pool_fit(analysis, &levels, all, point->kind);
	EACH (level, &levels) {
		file_level(&inference, level, level->subject->code ?: level->subject);
		if (level->subject->kind <= SUBJECT_FUNCTION && level->subject->function)
			file_level(&inference, level, level->subject->function);
	}

	AUTO_FREE double *leverages = inference.leverages =
		allocate(analysis->profile->threads.count, sizeof *leverages);

	EACH (thread, &analysis->profile->threads)
		leverages[(*thread)->index] = leverage_of(&inference, *thread);
	infer_all(&inference);
	total->worths = analysis->options.with_stacks ? stratum_worths(&inference) : NULL;
	table_clear(&inference.levels_by_code, free_vector);
	pool_clear(&inference.pool);
}
