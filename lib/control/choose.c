#include "lib/control/choose.h"

#include "lib/base/clock.h"

#include <math.h>

#define FUNCTION_SHARE 0.2
/* Sleeping threads are many, and would crowd out the ones that work. */
#define MOST_WAIT_SHARE 0.5
/* With less of its time its own, a call only passes on the gain of what it calls. */
#define LEAST_OWN_SHARE 0.2

static bool ran_lately(const struct candidate *candidate, uint64_t now)
{
	const double usual_gap = (double)(candidate->last_seen - candidate->first_seen) /
				 (double)candidate->sightings;

	return (double)(now - candidate->last_seen) < fmax(8 * usual_gap, 300.0 * MILLISECOND);
}

/* "Make main faster" comes true, but tells nobody where to look. */
static bool is_whole_program(const struct candidates *candidates, const struct candidate *candidate)
{
	return candidate->is_function && 2 * candidate->own < candidate->total &&
	       (double)candidate->usage.total > 0.95 * (double)candidates->cpu;
}

static bool is_eligible(const struct candidates *candidates, const struct candidate *candidate,
			uint64_t now)
{
	/* A spin loop ends when another thread says so, however fast it is. */
	return candidate->sightings && 2 * candidate->spun < candidate->total &&
	       (double)candidate->own >= LEAST_OWN_SHARE * (double)candidate->total &&
	       !is_whole_program(candidates, candidate) && (now == 0 || ran_lately(candidate, now));
}

/* Turns a candidate's time into a share, with waits kept to their budget. */
struct scale {
	double cpu, wait;
};

static struct scale scale_of(const struct candidates *candidates, bool functions)
{
	double cpu = 0, wait = 0;

	EACH (each, &candidates->list) {
		if ((*each)->is_function == functions) {
			cpu += (double)((*each)->own - (*each)->own_wait);
			wait += (double)(*each)->own_wait;
		}
	}

	const double wait_share = cpu > 0 ? fmin(wait / (cpu + wait), MOST_WAIT_SHARE) : 1;

	return (struct scale){ (1 - wait_share) / fmax(cpu, 1), wait_share / fmax(wait, 1) };
}

static double share_of(const struct candidate *candidate, struct scale scale)
{
	return (double)(candidate->own - candidate->own_wait) * scale.cpu +
	       (double)candidate->own_wait * scale.wait;
}

/* How much of the gain at a 50% speedup is still unknown. Nothing here depends on
 * the last experiment's luck alone, so the estimates stay fair. */
static double doubt_of(const struct candidate *candidate, struct scale scale)
{
	const double share = share_of(candidate, scale);
	const double trials = (double)candidate->trials;

	if (candidate->doubt == 0)
		return share / 2 / sqrt(1 + trials / 8);
	/* A short step that everyone waits for gains more than its share of the CPU time. */
	return fmax(fmin(candidate->doubt, share), share / 16) *
	       sqrt((double)candidate->trials_at_analysis / trials);
}

static struct candidate *draw(const struct candidates *candidates, struct random *random,
			      uint64_t now, bool functions)
{
	const bool is_fixed = candidates->code->options->fixed.count;
	const struct scale scale = scale_of(candidates, functions);
	double total = 0, drawn = random_fraction(random);
	struct candidate *chosen = NULL;

	/* One draw, rescaled at each step, so that a seed repeats whatever the list's length. */
	EACH (each, &candidates->list) {
		struct candidate *candidate = *each;

		if (is_fixed ? !candidate->is_fixed :
			       candidate->is_function != functions ||
				       !is_eligible(candidates, candidate, now))
			continue;

		const double weight = is_fixed ? 1 : pow(doubt_of(candidate, scale), 2);

		total += weight;
		if (drawn * total < weight || !chosen) {
			chosen = candidate;
			drawn *= total / weight;
		} else {
			drawn = (drawn * total - weight) / (total - weight);
		}
	}
	return chosen;
}

struct candidate *choose_candidate(const struct candidates *candidates, struct random *random,
				   uint64_t now)
{
	const bool functions = random_fraction(random) < FUNCTION_SHARE;

	return draw(candidates, random, now, functions) ?:
							  draw(candidates, random, now, !functions);
}

int choose_speedup(const struct candidates *candidates, const struct candidate *candidate,
		   struct random *random)
{
	/* The first few show soonest whether it matters; the ranking is by 50%. */
	static const int first[] = { 50, 100, 50, 25 }, later[] = { 25, 50, 50, 75, 100 };
	const uint64_t drawn = random_next(random);
	const int speedup = candidate->trials < COUNT_OF(first) ? first[candidate->trials] :
								  later[drawn % COUNT_OF(later)];

	/* Code that always runs would, at 100%, stop every other thread for good. */
	if (speedup == 100 &&
	    share_of(candidate, scale_of(candidates, candidate->is_function)) > 0.2)
		return 75;
	return speedup;
}

void choose_learn(struct candidates *candidates, const struct analysis *analysis)
{
	EACH (each, &candidates->list) {
		struct candidate *candidate = *each;

		if (candidate->trials == 0 ||
		    candidate->is_function != (analysis->options.by == SUBJECT_FUNCTION))
			continue;
		candidate->doubt = 0;
		candidate->trials_at_analysis = candidate->trials;
		EACH (result, &analysis->results) {
			const struct estimate gain = result->curve.half;

			if (result->subject->location == candidate->location &&
			    result->experiments >= 4)
				candidate->doubt = fmax(candidate->doubt, gain.high - gain.low);
		}
	}
}

bool choose_is_settled(const struct candidates *candidates, const struct analysis *analysis)
{
	const struct scale scale = scale_of(candidates, analysis->options.by == SUBJECT_FUNCTION);

	if (analysis->results.count == 0)
		return false;

	const struct estimate best = analysis->results.items[0].curve.half;
	const double tolerance = fmax(NEGLIGIBLE_GAIN, best.value / 4);

	EACH (result, &analysis->results) {
		const struct estimate gain = result->curve.half;
		const double most = analysis->totals[result->subject->index].cpu_share * 2;

		/* It may yet overtake the best, and is not known well enough to call it a tie. */
		if (!(gain.high - gain.low < tolerance) && !(gain.high < best.low) &&
		    !(most < fmax(best.low, NEGLIGIBLE_GAIN)))
			return false;
	}
	EACH (each, &candidates->list)
		if ((*each)->is_function == (analysis->options.by == SUBJECT_FUNCTION) &&
		    (*each)->trials < 4 &&
		    (candidates->code->options->fixed.count ?
			     (*each)->is_fixed :
			     is_eligible(candidates, *each, 0) &&
				     share_of(*each, scale) > fmax(best.low, NEGLIGIBLE_GAIN)))
			return false;
	return true;
}
