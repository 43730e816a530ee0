#include "lib/analysis/result.h"

#include <math.h>

enum { FEWEST_EXPERIMENTS = 3 };

#define WIDEST_TELLING 0.05
/* Pausing errs on the low side more than on the high. */
#define UPWARD_SKEW 1.75
/* But for a queue, no speedup gains or loses more than this many times itself. */
#define STEEPEST_SLOPE 2.0

static const struct estimate unknown = { NAN, NAN, NAN };

static struct estimate limited(struct estimate gain, struct possible possible, double speedup)
{
	const double least = speedup * possible.least, most = fmin(speedup * possible.most, 1);
	const double value = clamp(gain.value, least, fmin(speedup * possible.likeliest_most, 1));
	/* An estimate that overshoots keeps half of the doubt that it had. */
	const double shift = value - gain.value;
	const double low = shift < 0 ?
				   fmin(gain.low + shift / 2, value - (gain.value - gain.low) / 2) :
				   gain.low;
	const double high =
		shift > 0 ? fmax(gain.high + shift / 2, value + (gain.high - gain.value) / 2) :
			    gain.high;

	return (struct estimate){ value, clamp(low, least, value), clamp(high, value, most) };
}

static void curve_limit(struct curve *curve, struct possible possible)
{
	curve->slope =
		estimate_scaled(limited(estimate_scaled(curve->slope, 0.01), possible, 0.01), 100);
	curve->half = limited(curve->half, possible, 0.5);
	curve->whole = limited(curve->whole, possible, 1);
	EACH (point, &curve->points)
		point->gain = limited(point->gain, possible, point->speedup);
}

/* A saving can bring others, as when a faster server leaves its client fewer sleeps to wake from.
 * So direct tests raise a subject's limits, the further the surer they are. */
void result_limit_inferred(struct result *result, struct possible possible)
{
	enum { FEWEST_TESTS = 10 };
	const struct estimate gain = result->curve.half;
	const double excess = gain.value - possible.likeliest_most / 2,
		     doubt = (gain.high - gain.low) / 4;

	if (result->experiments >= FEWEST_TESTS && excess > 0) {
		possible.likeliest_most += 2 * pow(excess, 3) / (excess * excess + doubt * doubt);
		possible.most =
			fmax(fmax(possible.most, possible.likeliest_most), fmin(2 * gain.high, 1));
	}
	curve_limit(&result->curve, possible);
}

static bool is_wild(struct estimate gain, double speedup, double steepest)
{
	return gain.value >= fmin(steepest * speedup, 1) + 0.02 ||
	       gain.value < -STEEPEST_SLOPE * fmax(speedup, 0.5);
}

/* One experiment in an odd phase of the program can show a gain that the subject, with all of its
 * time, could not give. Too few experiments cannot outvote it. */
void result_limit_measured(struct result *result, struct possible possible)
{
	const double steepest =
		result->point->kind == POINT_LATENCY ? MOST_QUEUEING : STEEPEST_SLOPE;
	const struct possible any = { -STEEPEST_SLOPE, steepest, steepest };
	struct curve *curve = &result->curve;
	const bool is_beyond =
		curve->half.low > possible.most / 2 || curve->half.high < possible.least / 2;

	EACH (point, &curve->points)
		point->gain =
			is_wild(point->gain, point->speedup, steepest) ? unknown : point->gain;
	if (fabs(curve->half.value) >= 1 ||
	    (is_beyond && result->experiments < FEWEST_EXPERIMENTS)) {
		curve->slope = curve->half = curve->whole = unknown;
		curve->knee = NAN;
	}
	curve_limit(curve, is_beyond || possible.most > any.most ? any : possible);
}

static void allow_for(struct estimate *gain, double error, double most)
{
	gain->low = gain->value - hypot(gain->value - gain->low, error);
	gain->high = clamp(gain->value + hypot(gain->high - gain->value, UPWARD_SKEW * error),
			   gain->value, most);
}

void result_allow_for(struct result *result, double error)
{
	struct curve *curve = &result->curve;
	const double reach = result_reach(result);

	allow_for(&curve->half, error / 2, 1);
	allow_for(&curve->slope, error, INFINITY);
	allow_for(&curve->whole, error, 1);
	EACH (point, &curve->points)
		allow_for(&point->gain, error * point->speedup, 1);
	result->allowance = isfinite(reach) ? (float)(result_reach(result) - reach) : 0;
}

/* Widens the interval on the side of zero by that factor. */
static void widen(struct estimate *gain, double factor)
{
	if (gain->value > 0)
		gain->low = gain->value - factor * (gain->value - gain->low);
	else
		gain->high = gain->value + factor * (gain->high - gain->value);
}

static bool clears_zero(struct estimate gain)
{
	return gain.low > 0 || gain.high < 0;
}

static void take_in_zero(struct estimate *gain)
{
	gain->low = gain->low > 0 ? 0 : gain->low;
	gain->high = gain->high < 0 ? 0 : gain->high;
}

void result_withhold(struct result *result)
{
	result->verdict = VERDICT_UNSURE;
	take_in_zero(&result->curve.half);
	take_in_zero(&result->curve.slope);
	take_in_zero(&result->curve.whole);
}

void result_judge(struct result *result, struct student_limits *limits, bool may_help)
{
	struct curve *curve = &result->curve;
	const bool has_evidence = result->is_pooled || result->experiments >= FEWEST_EXPERIMENTS;
	struct estimate strict = curve->half;

	widen(&strict, student_limit_from(limits, curve->freedom) /
			       estimate_around(0, 1, curve->freedom).high);
	if (has_evidence && curve->whole.high < NEGLIGIBLE_GAIN &&
	    curve->whole.low > -2 * NEGLIGIBLE_GAIN) {
		result->verdict = VERDICT_NO_EFFECT;
	} else if (has_evidence && clears_zero(strict) && (strict.value < 0 || may_help)) {
		result->verdict = strict.value > 0 ? VERDICT_HELPS : VERDICT_HURTS;
	} else {
		result_withhold(result);
	}
}

bool result_is_decoy(const struct result *result)
{
	const double share = result->total->cpu_share;

	/* Halving it would save half of its share, if CPU time were all that counted. */
	return share >= HOT_SHARE && result->verdict != VERDICT_HELPS &&
	       result->curve.half.high < share / 6;
}

bool result_passes_on(const struct result *result)
{
	const struct usage *usage = &result->total->usage;

	return 2 * (usage->own + usage->own_wait) < usage_time(usage);
}

bool result_is_mere_call(const struct result *result)
{
	return result->is_pooled && result->subject->kind == SUBJECT_LINE &&
	       result_passes_on(result);
}

bool result_is_advisable(const struct result *result)
{
	return result->verdict == VERDICT_HELPS && !result_is_mere_call(result);
}

bool result_stands_for(const struct result *line, const struct result *function)
{
	return line->subject->function == function->subject->function &&
	       line->subject->file == function->subject->file && !result_passes_on(line) &&
	       (double)usage_time(&line->total->usage) >
		       0.9 * (double)usage_time(&function->total->usage);
}

static double share_of_time(const struct result *result, uint64_t part)
{
	const uint64_t time = usage_time(&result->total->usage);

	return time ? (double)part / (double)time : NAN;
}

double result_kernel_share(const struct result *result)
{
	return result->thread ? share_of_time(result, result->total->usage.kernel) : NAN;
}

double result_wait_share(const struct result *result)
{
	return share_of_time(result, result->total->usage.total_wait);
}

double result_reach(const struct result *result)
{
	const struct estimate gain = result->curve.half;

	return isnan(gain.low) ? INFINITY : fmax(gain.high - gain.value, gain.value - gain.low);
}

double result_reach_by_chance(const struct result *result)
{
	return result_reach(result) - result->allowance;
}

bool result_is_telling(const struct result *result)
{
	return result_reach(result) <= WIDEST_TELLING;
}

static double or_worst(double gain)
{
	return isnan(gain) ? -INFINITY : gain;
}

/* Every tiny line has an inferred interval close around zero, which must not beat a large line's.
 */
static double sure_gain(const struct result *result)
{
	const double low = or_worst(result->curve.half.low);

	return result->is_pooled && result->verdict != VERDICT_HELPS ? 0 : low;
}

static bool says_little(const struct result *result)
{
	return result->total->is_redundant || result_is_mere_call(result);
}

int compare_results(const void *a, const void *b)
{
	const struct result *first = a, *second = b;

	return ORDER(says_little(first), says_little(second))	  ?:
		       ORDER(sure_gain(second), sure_gain(first)) ?:
		       ORDER(or_worst(second->curve.half.value), or_worst(first->curve.half.value)) ?:
		       ORDER(second->total->usage.own, first->total->usage.own)	   ?:
		       strcmp(first->subject->location, second->subject->location) ?:
		       strcmp(first->point->name, second->point->name);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "unsure", "helps", "hurts", "no effect" };

	return names[verdict];
}

const char *basis_name(const struct result *result)
{
	return result->experiments ? "tested" : "inferred";
}
