/* Decides whether something outside the profile sets the program's pace. A
 * virtual speedup does not pause that, so it would show a gain that never comes. */
#include "lib/analysis/analysis.h"

#include <math.h>

/* A program that uses less of a core than this is mostly waiting for its client. */
#define LEAST_BUSY 0.5

/* The throughput lost for each unit of slowdown: 1 if the program sets the pace. Where noise swamps
 * the probes, it tends to 0.5 whatever the truth. */
static struct estimate response_to_slowing(const struct analysis *analysis, bool *is_swamped)
{
	double squares = 0, products = 0, losses = 0;
	size_t count = 0, wild = 0;

	EACH (run, &analysis->profile->runs) {
		EACH (probe, &(*run)->probes) {
			if (!analysis->included[(*run)->index] || !(probe->slowdown > 0))
				continue;

			/* Keeps one wild probe from deciding. */
			const double loss =
				fmin(fmax(probe->loss, -probe->slowdown), 2 * probe->slowdown);

			squares += probe->slowdown * probe->slowdown;
			products += probe->slowdown * loss;
			losses += loss * loss;
			count++;
			wild += loss != probe->loss;
		}
	}
	*is_swamped = 2 * wild > count;
	if (count < 4)
		return (struct estimate){ NAN, NAN, NAN };

	const double response = products / squares;
	const double scatter = fmax(losses - response * products, 0);

	return estimate_around(response, sqrt(scatter / (double)(count - 1) / squares), count - 1);
}

void analysis_judge_pace(struct analysis *analysis)
{
	bool is_swamped;
	const struct estimate response = response_to_slowing(analysis, &is_swamped);

	analysis->may_be_paced =
		analysis->idle_share > MOST_IDLE_SHARE || (response.high < 0.5 && !is_swamped);
	analysis->responds_to_slowing =
		response.low > 0.6 &&
		(double)analysis->cpu >= LEAST_BUSY * (double)analysis->sampled_duration;
}
