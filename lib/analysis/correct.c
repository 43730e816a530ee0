#include "lib/analysis/correct.h"

#include <math.h>

/* How far the runtime's credit and the controller's samples may differ in kind. */
#define SAMPLING_MISMATCH 0.04
#define LARGEST_SCALE 3.0
/* The method's own share of error in any gain. It is larger where threads pause, as the cases in
 * tests/truth/score.py show. */
#define METHOD_ERROR 0.02
#define PAUSING_ERROR 0.04

struct sums {
	double speedup, gain, dose, delay, paused, samples;
};

static struct sums add_up(const struct observation *all, size_t count)
{
	struct sums sums = { 0 };

	for (const struct observation *one = all; one < all + count; one++) {
		sums.speedup += one->speedup;
		sums.gain += one->gain;
		sums.dose += one->dose;
		sums.delay += (double)one->experiment->delay;
		sums.paused += (double)one->experiment->paused;
		sums.samples += (double)one->experiment->selected_samples;
	}
	return sums;
}

bool ran_unpaused(const struct observation *observations, size_t count)
{
	const struct sums sums = add_up(observations, count);

	return sums.samples >= 2 && sums.paused < 0.03 * sums.delay;
}

static bool use_delay_if_unpaused(struct observation *all, size_t count)
{
	if (!ran_unpaused(all, count))
		return false;
	for (struct observation *one = all; one < all + count; one++) {
		const struct experiment *experiment = one->experiment;
		const double wall =
			fmax((double)experiment->duration + (double)experiment->delay, 1);

		one->gain = ((double)experiment->delay - (double)experiment->paused) / wall;
		one->dose = (double)experiment->credited / wall;
	}
	return true;
}

/* Gains that were held against the same baseline share its error. */
static double shared_baseline_inflation(const struct observation *all, size_t count,
					size_t baseline_count)
{
	double apart = (double)count, together = 0, pooled = 0;
	uint32_t baseline = NO_BASELINE;
	double weight = 0;

	for (const struct observation *one = all; one < all + count; one++) {
		const int used =
			(one->baselines[0] != NO_BASELINE) + (one->baselines[1] != NO_BASELINE);

		pooled += used == 0;
		for (int i = 0; i < used; i++) {
			if (one->baselines[i] > baseline || baseline == NO_BASELINE) {
				baseline = one->baselines[i];
				weight = 0;
			}
			together += 2 * weight / used;
			weight += 1.0 / used;
			apart += 1.0 / used / used;
		}
	}
	return 1 + (together + M_PI_2 * pooled * pooled / (double)baseline_count) / apart;
}

/* The relative variance of the total dose. */
static double dose_variance(const struct observation *all, size_t count, const struct sums *sums)
{
	double scatter = 0;

	if (count < 4 || sums->samples < 8)
		return 1 / fmax(sums->samples, 1);
	for (const struct observation *one = all; one < all + count; one++)
		scatter += pow(one->dose - one->speedup * sums->dose / sums->speedup, 2);
	return scatter * (double)count / (double)(count - 1) / pow(sums->dose, 2);
}

/* How much the subject ran while it was being tested, and the relative variance of that. */
struct tested {
	double rate, variance;
};

/* Pauses change how much a subject runs, so then only its baselines can tell. */
static struct tested tested_in_baselines(const struct observation *all, size_t count)
{
	double selected = 0, duration = 0, samples = 0;

	for (const struct observation *one = all; one < all + count; one++) {
		if (one->own_baseline) {
			selected += (double)one->own_baseline->selected_time;
			duration += (double)one->own_baseline->duration;
			samples += (double)one->own_baseline->selected_samples;
		}
	}
	return (struct tested){ duration > 0 ? selected / duration : 0, 1 / fmax(samples, 1) };
}

/* An experiment gains by how much the subject happened to run during it. Scaling
 * to how much it runs overall corrects for a subject that was tested in the one
 * phase in which it runs, and with no pauses also removes that chance. Returns
 * the scale's relative error. */
static double scale_to_activity(struct observation *all, size_t count,
				struct activity_rate activity, bool is_unpaused, double *scale)
{
	const struct sums sums = add_up(all, count);

	if (!(sums.dose > 0) || !(activity.rate > 0))
		return 0;

	const double dose_rate = sums.dose / sums.speedup;
	const struct tested in_trials = { dose_rate, dose_variance(all, count, &sums) };
	const struct tested tested = is_unpaused ? in_trials : tested_in_baselines(all, count);
	const double ratio = tested.rate > 0 ? activity.rate / tested.rate : 1;
	const double overall = pow(activity.error, 2) + pow(SAMPLING_MISMATCH, 2);
	const bool has_phases = fabs(log(ratio)) > 3 * sqrt(tested.variance + overall);
	const double trust = has_phases	 ? 1 :
			     is_unpaused ? tested.variance / (tested.variance + overall) :
					   0;
	const double response = fmin(fmax(sums.gain / sums.dose, 0), 1);

	*scale = fmin(1 - trust + trust * ratio, LARGEST_SCALE);
	for (struct observation *one = all; one < all + count; one++) {
		one->gain =
			*scale * (one->gain - response * (one->dose - one->speedup * dose_rate));
		one->raw_gain *= *scale;
	}
	return sqrt(pow(1 - trust, 2) * in_trials.variance +
		    pow(trust, 2) * (overall + (is_unpaused ? 0 : tested.variance)));
}

struct error_model correct(struct observation *observations, size_t count,
			   const struct observations *all, enum point_kind kind,
			   struct activity_rate activity)
{
	const bool is_unpaused =
		kind == POINT_THROUGHPUT && use_delay_if_unpaused(observations, count);
	struct error_model model = { .noise = 0, .inflation = 1 };
	double scale = 1;

	if (all->metric != METRIC_MEAN) {
		const double left = 1 - add_up(observations, count).gain / (double)count;

		model.noise = all->noise * fmax(left, 0.1);
		model.shared = all->reference_variance * left * left * (double)count;
		model.is_skewed = true;
	} else if (!is_unpaused) {
		model.noise = count < FEWEST_FOR_OUTLIERS ? all->tail_noise : all->noise;
		model.inflation =
			shared_baseline_inflation(observations, count, all->baseline_count);
	}
	model.scale_error =
		hypot(scale_to_activity(observations, count, activity, is_unpaused, &scale),
		      is_unpaused ? METHOD_ERROR : PAUSING_ERROR);
	model.noise *= scale;
	return model;
}
