#include "lib/analysis/percentiles.h"

#include "lib/analysis/statistics.h"

#include <math.h>

/* With fewer independent requests above it, a percentile is only the slowest that was seen. */
#define FEWEST_ABOVE 3.0
/* In standard deviations. */
#define WITHIN_95 1.96
#define BEYOND_LUCK 2.5
/* Of the way from a percentile to the slowest request, which is often an accident. */
#define SHORT_OF_SLOWEST 0.8
/* Neighbours may move what a trial is held against by this share at most. */
#define MOST_DRIFT 0.5

static double requests_in(const struct profile *profile, const struct measurement *member)
{
	return bins_count_below(&profile->bins, member->latencies, INFINITY);
}

/* How many more of its requests are slow than the share would have it. */
static double surplus_of(const struct profile *profile, const struct percentile *percentile,
			 const struct measurement *member)
{
	return percentile->share * requests_in(profile, member) -
	       bins_count_below(&profile->bins, member->latencies, percentile->latency);
}

static double burstiness_of(const struct profile *profile, const struct percentile *percentile,
			    const measurement_list *group)
{
	double squares = 0;

	EACH (member, group)
		squares += pow(surplus_of(profile, percentile, *member), 2);
	return squares / (percentile->share * (1 - percentile->share) * percentile->requests);
}

/* Over all that chance could make of it, since a percentile may stand at the edge of a cliff. */
static double steepness_of(const struct histogram *histogram, const struct percentile *percentile)
{
	const double share = percentile->share;
	const double chance = WITHIN_95 * sqrt(percentile->burstiness * share * (1 - share) /
					       percentile->requests);
	const double low = share - chance,
		     high = share + fmin(chance, SHORT_OF_SLOWEST * (1 - share));

	return (histogram_quantile(histogram, high) - histogram_quantile(histogram, low)) /
	       (high - fmax(low, 0));
}

struct percentile percentile_of(const struct profile *profile, const measurement_list *group,
				enum metric metric)
{
	struct histogram histogram = { 0 };

	EACH (member, group)
		histogram_merge(&histogram, &profile->bins, (*member)->latencies);

	struct percentile percentile = { metric_share(metric),
					 histogram_quantile(&histogram, metric_share(metric)),
					 .requests = (double)histogram.total };

	percentile.burstiness = fmax(burstiness_of(profile, &percentile, group), 1);
	percentile.steepness = steepness_of(&histogram, &percentile);
	return percentile;
}

double percentile_fewest_requests(const struct percentile *percentile)
{
	return FEWEST_ABOVE * percentile->burstiness / (1 - percentile->share);
}

struct work percentile_work(const struct profile *profile, const struct percentile *percentile,
			    const struct measurement *member)
{
	const double requests = requests_in(profile, member);

	return (struct work){ requests * percentile->latency +
				      percentile->steepness *
					      surplus_of(profile, percentile, member),
			      requests };
}

/* What trials are held against. */
struct reference {
	const struct profile *profile;
	const measurement_list *baselines;
	struct percentile percentile;
	double *strays; /* how far each baseline's value is from that, as a share of it */
	double carry;	/* the part of its neighbours' stray that an experiment shares */
};

/* The machine's mood moves a median in many experiments on end, and a tail hardly at all. */
static double carry_of(const double *strays, size_t count)
{
	double products = 0, squares = 0;

	for (size_t i = 1; i + 1 < count; i++) {
		const double beside = (strays[i - 1] + strays[i + 1]) / 2;

		products += strays[i] * beside;
		squares += beside * beside;
	}
	return squares > 0 ? clamp(products / squares, 0, 1) : 0;
}

static double expected_between(const struct reference *reference, uint32_t first, uint32_t second)
{
	const double stray = first == NO_BASELINE ?
				     0 :
				     (reference->strays[first] +
				      reference->strays[second == NO_BASELINE ? first : second]) /
					     2;

	return reference->percentile.latency *
	       (1 + clamp(reference->carry * stray, -MOST_DRIFT, MOST_DRIFT));
}

static void judge_baselines(const struct reference *reference, struct observations *all)
{
	const struct percentile *percentile = &reference->percentile;
	const uint32_t count = reference->baselines->count;
	const double whole = percentile->requests * percentile->latency;
	/* No experiments are needed to know how much lone requests scatter. */
	const double least = percentile->share * (1 - percentile->share) * percentile->requests *
			     pow(percentile->steepness, 2);
	double squares = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct work work = percentile_work(reference->profile, percentile,
							 reference->baselines->items[i]);
		const double expected = i && i + 1 < count ?
						expected_between(reference, i - 1, i + 1) :
						percentile->latency;

		squares += pow(work.time - work.visits * expected, 2);
	}
	squares = fmax(squares, least);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		all->placebos[measure] = (struct placebo){ 1, squares / whole };
	all->reference_variance = (1 - reference->carry) * squares / (whole * whole);
	all->noise = all->tail_noise = sqrt(squares * count) / whole;
	all->dose_per_rate = all->time_per_visit / percentile->latency;
}

static int compare_levels(const void *a, const void *b)
{
	const struct observation *first = a, *second = b;

	return ORDER(first->experiment->subject, second->experiment->subject) ?:
		       ORDER(first->speedup, second->speedup);
}

static float raw_gain_of(const struct reference *reference, const struct measurement *member)
{
	struct histogram own = { 0 };

	histogram_merge(&own, &reference->profile->bins, member->latencies);
	return (float)(1 - histogram_quantile(&own, reference->percentile.share) /
				   reference->percentile.latency);
}

/* Whether the trials cannot just have fallen between two bursts: they had time for several, or the
 * baselines have too many requests above their percentile for that. */
static bool is_beyond_luck(const struct reference *reference, const struct percentile *trials)
{
	struct percentile there = reference->percentile;
	double below = 0;

	EACH (baseline, reference->baselines)
		below += bins_count_below(&reference->profile->bins, (*baseline)->latencies,
					  fmin(trials->latency, there.latency));
	there.latency = fmin(trials->latency, there.latency);
	there.share = clamp(below / there.requests, 0.5, trials->share);
	there.burstiness = fmax(burstiness_of(reference->profile, &there, reference->baselines), 1);

	const double luck =
		sqrt(there.burstiness * there.share * (1 - there.share) / trials->requests);

	return trials->requests * (1 - trials->share) >= FEWEST_ABOVE &&
	       (trials->requests >= fmax(percentile_fewest_requests(&there),
					 percentile_fewest_requests(&reference->percentile)) ||
		trials->share - there.share > BEYOND_LUCK * luck);
}

/* Returns whether these trials, of one subject at one speedup, have enough requests. */
static bool observe_level(const struct reference *reference, enum metric metric,
			  struct observation *own, size_t count)
{
	AUTO_FREE measurement_list group = { 0 };
	double time = 0, expected = 0;

	for (size_t i = 0; i < count; i++)
		PUSH(&group, own[i].measurement);

	const struct percentile percentile = percentile_of(reference->profile, &group, metric);

	/* Its own bursts widen its error. To drop it for them would favour the lucky. */
	if (!is_beyond_luck(reference, &percentile))
		return false;
	for (struct observation *one = own; one < own + count; one++) {
		const struct work work =
			percentile_work(reference->profile, &percentile, one->measurement);

		one->time = (float)work.time;
		one->expected[BY_WORK] = one->expected[BY_TEAM_WORK] = 0;
		one->expected[BY_VISITS] =
			(float)(work.visits *
				expected_between(reference, one->baselines[0], one->baselines[1]));
		one->raw_gain = raw_gain_of(reference, one->measurement);
		time += one->time;
		expected += one->expected[BY_VISITS];
	}
	for (struct observation *one = own; one < own + count; one++)
		one->gain =
			1 - (time + (double)count * (one->time -
						     time / expected * one->expected[BY_VISITS])) /
				    expected;
	return true;
}

static void observe_levels(const struct reference *reference, struct observations *all)
{
	struct observation *list = all->list.items;
	size_t kept = 0;

	for (size_t i = 0; i < all->list.count; i++)
		if (list[i].measurement->latencies.count)
			list[kept++] = list[i];
	all->list.count = kept;
	SORT(&all->list, compare_levels);
	kept = 0;
	for (size_t at = 0, end; at < all->list.count; at = end) {
		for (end = at; end < all->list.count && !compare_levels(&list[at], &list[end]);)
			end++;
		if (!observe_level(reference, all->metric, &list[at], end - at))
			continue;
		memmove(&list[kept], &list[at], (end - at) * sizeof *list);
		kept += end - at;
	}
	all->list.count = kept;
}

void percentiles_observe(const struct profile *profile, const measurement_list *baselines,
			 struct observations *all)
{
	AUTO_FREE double *strays = allocate(baselines->count, sizeof *strays);
	struct reference reference = { profile, baselines,
				       percentile_of(profile, baselines, all->metric),
				       .strays = strays };
	const struct percentile *percentile = &reference.percentile;

	all->fewest_requests = percentile_fewest_requests(percentile);
	if (percentile->requests < all->fewest_requests) {
		all->list.count = 0;
		return;
	}
	for (size_t i = 0; i < baselines->count; i++) {
		const struct work work = percentile_work(profile, percentile, baselines->items[i]);

		strays[i] = work.visits > 0 ? work.time / work.visits / percentile->latency - 1 : 0;
	}
	reference.carry = carry_of(strays, baselines->count);
	judge_baselines(&reference, all);
	observe_levels(&reference, all);
}
