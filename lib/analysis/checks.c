#include "lib/analysis/checks.h"

#include <math.h>

enum { FEWEST_CHECKS = 3 };

/* The sums that a ratio of totals and its error need. */
struct check_sums {
	size_t count;
	double before, lost, dose;
	double before_squares, lost_squares, products;
};

static void add_up(const struct analysis *analysis, const struct point *point, struct table *sums)
{
	EACH (run, &analysis->profile->runs) {
		EACH (check, &(*run)->checks) {
			if (!analysis->included[(*run)->index] || check->point != point ||
			    !(check->before > 0))
				continue;

			struct check_sums *own =
				table_ensure(sums, KEY(check->subject), 0, sizeof *own);
			const double lost = check->after - check->before;

			own->count++;
			own->before += check->before;
			own->lost += lost;
			own->dose += check->dose;
			own->before_squares += check->before * check->before;
			own->lost_squares += lost * lost;
			own->products += lost * check->before;
		}
	}
}

static struct estimate loss_of(const struct check_sums *sums)
{
	const double count = (double)sums->count, loss = sums->lost / sums->before;
	const double scatter =
		sums->lost_squares - 2 * loss * sums->products + loss * loss * sums->before_squares;

	return estimate_around(loss, sqrt(fmax(scatter, 0) * count / (count - 1)) / sums->before,
			       sums->count - 1);
}

static void take_in(struct estimate *gain, double value)
{
	gain->low = fmin(gain->low, fmin(value, 0));
	gain->high = fmax(fmax(gain->high, gain->value), fmin(fmax(value, 0), 1));
}

static void withhold(struct result *result)
{
	struct curve *curve = &result->curve;
	const double half = result->check.value;

	result->verdict = VERDICT_UNSURE;
	take_in(&curve->half, half);
	take_in(&curve->slope, 2 * half);
	take_in(&curve->whole, 2 * half);
	EACH (point, &curve->points)
		take_in(&point->gain, 2 * half * point->speedup);
}

static void rescale(struct curve *curve, double factor)
{
	curve->half.value *= factor;
	curve->slope.value *= factor;
	curve->whole.value = fmin(curve->whole.value * factor, 1);
	EACH (point, &curve->points)
		point->gain.value = fmin(point->gain.value * factor, 1);
}

/* No pause can fall between hand-offs by spinning, so there a lever takes less proof. */
static bool spins(const struct analysis *analysis, const struct result *result)
{
	const struct usage *usage =
		result->thread ? &analysis->totals[result->thread->subject->index].usage : NULL;

	return usage && (double)usage->spun > MOST_SPINNING * (double)usage->total;
}

/* With no sign of a knee, a speedup should divide the time as the slowdown multiplied it. */
static void follow_lever(struct result *result, double dose)
{
	/* The subject may take longer once it is slowed, and so get more than its dose. */
	const double meant = fmin(calm_rate(result->total) / 2, dose);
	const double loss = result->check.value * meant / dose, gain = result->curve.half.value;

	if (gain > meant / 2)
		rescale(&result->curve, fmax(loss / (1 + loss) / gain, 1));
}

/* A loss above the gain is expected at a knee, but not one above the time that was added. */
static void hold_against(struct analysis *analysis, struct result *result, double dose)
{
	const struct estimate gain = result->curve.half, loss = result->check;
	const bool is_too_high = gain.low > loss.high,
		   has_wrong_sign = gain.high < 0 && loss.low > 0;
	const bool is_lever =
		result->point->kind == POINT_THROUGHPUT &&
		(spins(analysis, result) ? loss.value : loss.low) > fmax(gain.high, dose) &&
		gain.value > NEGLIGIBLE_GAIN;

	if (!is_too_high && !has_wrong_sign && !is_lever)
		return;
	if (is_lever)
		follow_lever(result, dose);
	withhold(result);
	result->has_failed_check = true;
	analysis_warn(
		analysis, "check-failed",
		"Really slowing %s by 50%% %s %.1f%% (%.1f to %.1f), which does not fit the gain of %.1f%% that pauses show, so it has no verdict.\n%s",
		subject_label(analysis, result->subject), loss.value < 0 ? "saves" : "costs",
		100 * fabs(loss.value), 100 * (loss.value < 0 ? -loss.high : loss.low),
		100 * (loss.value < 0 ? -loss.low : loss.high), 100 * gain.value,
		is_lever ?
			"That is more than the time added, as where threads spin or batch. Try a real speedup." :
			"Try a small real change, and compare with `coz diff`.");
}

void analysis_apply_checks(struct analysis *analysis, const struct point *point)
{
	struct table all = { 0 };

	/* They slowed more than a narrower view shows. */
	if (!focus_narrows(analysis->options.focus))
		add_up(analysis, point, &all);
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION && all.count; kind++) {
		EACH (result, &analysis->ranked[kind]) {
			const struct check_sums *sums = table_get(&all, KEY(result->subject), 0);

			if (result->point != point || !sums || sums->count < FEWEST_CHECKS)
				continue;
			result->checks = sums->count;
			result->check = loss_of(sums);
			hold_against(analysis, result, sums->dose / sums->before);
		}
	}
	table_clear(&all, free);
}
