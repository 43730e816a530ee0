#include "lib/analysis/checks.h"

#include "lib/base/text.h"

#include <math.h>

enum { FEWEST_CHECKS = 3, FEWEST_FOR_A_MEDIAN = 6, MOST_SHORTFALL = 2 };

/* Slowing has a cost of its own, which a median is sharp enough to show. */
#define LEAST_LEVER 1.1
/* A lever can be this much longer for a speedup, as at a mutex that is held for microseconds. */
#define LONGER_LEVER 1.25
/* Even where threads spin, pauses that show less than this share of the time saved have met a knee.
 */
#define SHARE_AT_A_KNEE 0.35

/* The sums that a ratio of totals and its error need. */
struct check_sums {
	size_t count;
	double before, lost, dose;
	double before_squares, lost_squares, products;
	VECTOR(double) levers; /* each check's loss over its dose */
};

static void free_sums(void *item)
{
	struct check_sums *sums = item;

	CLEAR(&sums->levers);
	free(sums);
}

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
			if (check->dose > 0)
				PUSH(&own->levers, lost / check->dose);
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

static void withhold(struct result *result, double half)
{
	struct curve *curve = &result->curve;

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

/* Where pauses are known to miss some of the gain. */
struct blind_spots {
	bool spins;	 /* no pause can fall between such hand-offs */
	bool holds_lock; /* at a fine grain, a shorter sleep is also a cheaper one */
};

static struct blind_spots blind_spots_of(const struct analysis *analysis,
					 const struct result *result)
{
	const struct usage *usage =
		result->thread ? &analysis->totals[result->thread->subject->index].usage : NULL;

	return (struct blind_spots){
		usage && (double)usage->spun > MOST_SPINNING * (double)usage->total,
		is_mostly_under_a_lock(result->total) && analysis_is_fine_grained(analysis)
	};
}

/* The share of the time that slowing it by half adds. */
static double full_dose(const struct result *result)
{
	return calm_rate(result->total) / 2;
}

/* The subject may take longer once it is slowed, and so get more than its dose. */
static double dose_meant(const struct result *result, double dose)
{
	return fmin(full_dose(result), dose);
}

static bool is_at_a_knee(const struct result *result, double dose)
{
	return result->curve.half.value < SHARE_AT_A_KNEE * dose_meant(result, dose);
}

/* A speedup should divide the time as the slowdown multiplied it. */
static void follow_lever(struct result *result, double dose)
{
	const double loss = result->check.value * dose_meant(result, dose) / dose;

	rescale(&result->curve, fmax(loss / (1 + loss) / result->curve.half.value, 1));
}

static char *effect_of(struct estimate loss)
{
	if (loss.low < 0 && loss.high > 0)
		return text_format("changes nothing (%+.1f to %+.1f%%)", 100 * loss.low,
				   100 * loss.high);
	return text_format("%s %.1f%% (%.1f to %.1f)", loss.value < 0 ? "saves" : "costs",
			   100 * fabs(loss.value), 100 * fmin(fabs(loss.low), fabs(loss.high)),
			   100 * fmax(fabs(loss.low), fabs(loss.high)));
}

static void explain(struct analysis *analysis, const struct result *result, double gain,
		    bool follows_lever)
{
	AUTO_FREE char *effect = effect_of(result->check);
	AUTO_FREE char *advice =
		follows_lever ?
			text_format(
				"That seems more than the time added, as where threads spin, so it may gain %.0f%%. Try a real speedup.",
				100 * result->curve.half.value) :
			copy_string("Try a small real change, and compare with `coz diff`.");

	analysis_warn(
		analysis, "check-failed",
		"Really slowing %s by 50%% %s, but pauses show that halving it %s %.1f%%. So it has no verdict.\n%s",
		subject_label(analysis, result->subject), effect, gain < 0 ? "loses" : "gains",
		100 * fabs(gain), advice);
}

static bool has_failed_line(const struct analysis *analysis, const struct result *function)
{
	EACH (line, &analysis->ranked[SUBJECT_LINE])
		if (function->subject->kind == SUBJECT_FUNCTION && line->has_failed_check &&
		    line->point == function->point && result_stands_for(line, function))
			return true;
	return false;
}

/* Unchecked results share the doubt: its own lines, and any with much the same gain in that thread,
 * as its callers have. */
static void spread_doubt(struct analysis *analysis, const struct result *failed, double gain)
{
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++) {
		EACH (result, &analysis->ranked[kind]) {
			const double ratio = result->curve.half.value / gain;
			const bool is_within =
				failed->subject->kind == SUBJECT_FUNCTION && kind == SUBJECT_LINE &&
				result->subject->function == failed->subject->function;

			if (result->point == failed->point && result->thread == failed->thread &&
			    !result->checks && (is_within || (ratio > 2.0 / 3 && ratio < 2)) &&
			    result->verdict == (gain > 0 ? VERDICT_HELPS : VERDICT_HURTS))
				withhold(result, failed->check.value * fmin(ratio, 1));
		}
	}
}

/* A few stalls of the program's own can hide in the totals what most checks show. */
static void see_past_stalls(struct result *result, struct check_sums *sums, double dose)
{
	if (sums->levers.count < FEWEST_FOR_A_MEDIAN || result->check.low > LEAST_LEVER * dose)
		return;

	const struct estimate lever = median_estimate(sums->levers.items, sums->levers.count);

	if (lever.low > LEAST_LEVER)
		result->check = estimate_scaled(lever, dose);
}

/* A loss above the gain is expected at a knee, but not one above the time that was added. That
 * takes less proof at a blind spot. */
static bool shows_lever(const struct analysis *analysis, const struct result *result,
			struct blind_spots blind, double dose)
{
	const struct estimate gain = result->curve.half, loss = result->check;
	const bool is_blind = blind.spins || blind.holds_lock;
	const double sure_loss = is_blind ? (loss.value + loss.low) / 2 : loss.low;
	const double most_gain = blind.holds_lock ? gain.value : (gain.value + gain.high) / 2;
	/* The checks of joined programs share the error of their gauge. */
	const double lever = analysis->services.count ? LONGER_LEVER : is_blind ? 1 : LEAST_LEVER;

	return result->point->kind == POINT_THROUGHPUT && gain.value > NEGLIGIBLE_GAIN &&
	       sure_loss > fmax(most_gain, lever * dose);
}

/* Their errors are independent, so the two intervals may overlap a little. */
static bool is_surely_above(struct estimate gain, struct estimate loss)
{
	return gain.value - loss.value > hypot(gain.value - gain.low, loss.high - loss.value);
}

static void hold_against(struct analysis *analysis, struct result *result, double dose)
{
	const struct estimate gain = result->curve.half, loss = result->check;
	/* If a speedup hurts, a slowdown saves, though contention may make that much less. */
	const bool is_too_high = is_surely_above(gain, loss),
		   is_too_low = gain.high < 0 && loss.low > gain.high / 4;
	const struct blind_spots blind = blind_spots_of(analysis, result);
	const bool is_lever = shows_lever(analysis, result, blind, dose);

	if (!is_too_high && !is_too_low && !is_lever)
		return;

	const bool follows_lever = is_lever && blind.spins && !is_at_a_knee(result, dose);

	if (follows_lever)
		follow_lever(result, dose);
	withhold(result, follows_lever || (is_lever && blind.holds_lock) ?
				 LONGER_LEVER * loss.high :
				 loss.value);
	result->has_failed_check = true;
	if (!has_failed_line(analysis, result))
		explain(analysis, result, gain.value, follows_lever);
	spread_doubt(analysis, result, gain.value);
}

/* A check slowed all of its subject, of which a narrower view may show only a part. */
static bool speaks_for(const struct analysis *analysis, const struct check_sums *sums,
		       const struct result *result)
{
	return sums && sums->count >= FEWEST_CHECKS &&
	       (!focus_narrows(analysis->options.focus) ||
		full_dose(result) > 0.7 * sums->dose / sums->before);
}

struct checked {
	struct result *result;
	struct check_sums *sums;
	double dose; /* that the result's loss stands for */
};

typedef VECTOR(struct checked) checked_list;

static bool are_the_same_code(const struct result *a, const struct result *b)
{
	return a->subject->kind != b->subject->kind &&
	       (a->subject->kind == SUBJECT_LINE ? result_stands_for(a, b) :
						   result_stands_for(b, a));
}

/* A check of a line that is nearly all of a function is one of the function too, and the other way
 * round. */
static struct check_sums *sums_of_same_code(const checked_list *checked,
					    const struct result *result)
{
	EACH (other, checked)
		if (are_the_same_code(other->result, result))
			return other->sums;
	return NULL;
}

/* Lines come first. A result borrows the checks of `lenders` if they outnumber its own. */
static checked_list list_checked(const struct analysis *analysis, const struct point *point,
				 const struct table *all, const checked_list *lenders)
{
	checked_list checked = { 0 };

	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION && all->count;
	     kind++) {
		EACH (result, &analysis->ranked[kind]) {
			struct check_sums *sums = table_get(all, KEY(result->subject), 0);
			struct check_sums *lent = sums_of_same_code(lenders, result);

			if (!speaks_for(analysis, sums, result) ||
			    (lent && lent->count > sums->count))
				sums = lent;
			if (result->point == point && sums)
				PUSH(&checked, (struct checked){ .result = result, .sums = sums });
		}
	}
	return checked;
}

/* Samples give the dose. A few may miss the subject, the more so as each pause moves the next. */
static void take_checks(struct checked *checked)
{
	struct result *result = checked->result;
	const double given = checked->sums->dose / checked->sums->before;
	const double shortfall = result->point->kind == POINT_THROUGHPUT && given > 0 ?
					 clamp(full_dose(result) / given, 1, MOST_SHORTFALL) :
					 1;

	result->checks = checked->sums->count;
	result->check = estimate_scaled(loss_of(checked->sums), shortfall);
	checked->dose = given * shortfall;
	see_past_stalls(result, checked->sums, checked->dose);
}

void analysis_apply_checks(struct analysis *analysis, const struct point *point)
{
	struct table all = { 0 };

	add_up(analysis, point, &all);

	AUTO_FREE checked_list direct = list_checked(analysis, point, &all, &(checked_list){ 0 });
	AUTO_FREE checked_list checked = list_checked(analysis, point, &all, &direct);

	EACH (each, &checked)
		take_checks(each);
	EACH (each, &checked)
		hold_against(analysis, each->result, each->dose);
	table_clear(&all, free_sums);
}

void analysis_inherit_checks(struct analysis *analysis, const struct analysis *mean,
			     const struct point *point)
{
	struct table checked = { 0 };

	analysis_index_results(mean, point, &checked);
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++) {
		EACH (result, &analysis->ranked[kind]) {
			const struct result *same = table_get(&checked, KEY(result->subject), 0);

			if (result->point != point || !same || !same->has_failed_check)
				continue;
			withhold(result, 0);
			result->has_failed_check = true;
		}
	}
	table_clear(&checked, NULL);
	EACH (warning, &mean->warnings)
		if (strcmp(warning->code, "check-failed") == 0)
			analysis_warn(analysis, warning->code, "%s", warning->message);
}
