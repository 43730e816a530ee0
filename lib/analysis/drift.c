#include "lib/analysis/drift.h"

#include <math.h>

/* Standard deviations of the drift for each unit of dose: where threads do the same work for each
 * visit, and in the programs, of this share, where they do not. */
#define SLIGHT_DRIFT 0.03
#define LARGE_DRIFT 0.6
#define LARGE_DRIFT_CHANCE 0.1

struct belief {
	double mean, variance, weight;
};

static double gap_of(const struct level *level)
{
	return level->by_visits.gain - level->by_work.gain;
}

/* One level's own drift differs from the common one, the more so the larger that is. */
static double own_variance(const struct level *level, double breadth, double drift)
{
	return pow((SLIGHT_DRIFT + fabs(drift) / 2) * level->by_work.dose / breadth, 2);
}

static struct belief believe(const level_choice *levels, double breadth, double spread,
			     double chance)
{
	double precision = 1 / (spread * spread), sum = 0;

	EACH (each, levels) {
		const struct level *level = *each;
		const double dose = level->has_work ? level->by_work.dose / breadth : 0;
		const double variance =
			level->by_visits.variance + own_variance(level, breadth, 0) + 1e-12;

		precision += dose * dose / variance;
		sum += dose * gap_of(level) / variance;
	}
	return (struct belief){ sum / precision, 1 / precision,
				log(chance / spread / sqrt(precision)) +
					sum * sum / precision / 2 };
}

double drift_settle(const level_choice *levels, double breadth)
{
	const struct belief slight = believe(levels, breadth, SLIGHT_DRIFT, 1 - LARGE_DRIFT_CHANCE);
	const struct belief large = believe(levels, breadth, LARGE_DRIFT, LARGE_DRIFT_CHANCE);
	const double chance = 1 / (1 + exp(slight.weight - large.weight));
	const double drift = slight.mean + chance * (large.mean - slight.mean);
	double by_work = 0, all = 0;

	EACH (each, levels) {
		struct level *level = *each;
		const double own = own_variance(level, breadth, drift);
		const double trust = own / (own + level->by_visits.variance);
		const double common = drift * level->by_work.dose / breadth;

		level->effect = level->has_work ? level->by_work : level->by_visits;
		all += level->effect.dose;
		if (!level->has_work)
			continue;
		level->effect.gain += common + trust * (gap_of(level) - common);
		level->effect.variance += trust * level->by_visits.variance;
		by_work += level->effect.dose;
	}
	return by_work == 0 ?
		       0 :
		       by_work / all / breadth *
			       sqrt(slight.variance + chance * (large.variance - slight.variance) +
				    chance * (1 - chance) * pow(large.mean - slight.mean, 2));
}
