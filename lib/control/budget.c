#include "lib/control/budget.h"

#include "lib/base/clock.h"

#include <math.h>

/* What sampling and wrappers cost the busiest servers that we have measured. */
#define SAMPLING_COST 0.1
#define SAMPLING_COST_IN_GDB 0.15
/* Below this limit, sampling is off between experiments. */
#define TIGHT_LIMIT 1.5
/* The rest of such a limit is for what we cannot see: the attach, the controller's turns on the
 * program's cores, and caches that a pause lets cool. */
#define SHARE_TO_SPEND 0.5
/* The same for the loss that visits show, which lacks only the attach. */
#define SHARE_TO_LOSE 0.7
/* It saves this much up before it samples again, which pays for a few experiments. */
#define SAVINGS (80.0 * MILLISECOND)
/* Busy threads notice within this time that sampling is on again. */
#define WARM_UP (40 * MILLISECOND)

void budget_restart(struct budget *budget, const struct segment *segment, uint64_t now)
{
	segment->plan->resting = false;
	*budget = (struct budget){ .began = now, .delay_at_begin = segment->shared->delay };
}

void budget_skip(struct budget *budget, uint64_t time)
{
	budget->began += time;
	budget->off_since += budget->off_since ? time : 0;
}

uint64_t budget_unsampled(const struct budget *budget, uint64_t now)
{
	return budget->unsampled + (budget->off_since ? now - budget->off_since : 0);
}

bool budget_is_tight(const struct options *options)
{
	return options->max_slowdown < TIGHT_LIMIT;
}

void budget_note_visits(struct budget *budget, uint64_t visits)
{
	if (budget->off_since)
		budget->unsampled_visits = visits - budget->sampled_visits;
	else
		budget->sampled_visits = visits - budget->unsampled_visits;
}

/* How much longer the visits took while sampling was on than they take while it is off. */
static double loss_seen(const struct budget *budget, uint64_t now)
{
	const double unsampled = (double)budget_unsampled(budget, now);

	if (!budget->unsampled_visits)
		return 0;
	return (double)(now - budget->began) - unsampled -
	       (double)budget->sampled_visits * unsampled / (double)budget->unsampled_visits;
}

/* The time that the program may yet lose. */
static double balance(const struct budget *budget, const struct segment *segment,
		      const struct options *options, uint64_t now)
{
	const uint64_t elapsed = now - budget->began;
	const uint64_t paused = segment->shared->delay - budget->delay_at_begin + budget->dragged;
	const double allowed = (double)elapsed * (1 - 1 / options->max_slowdown);
	const double sampling = (segment->plan->debugged ? SAMPLING_COST_IN_GDB : SAMPLING_COST) *
				(double)(elapsed - budget_unsampled(budget, now));

	if (!budget_is_tight(options))
		return allowed - (double)paused;
	return fmin(SHARE_TO_SPEND * allowed - sampling - (double)paused,
		    SHARE_TO_LOSE * allowed - loss_seen(budget, now));
}

bool budget_is_overdrawn(const struct budget *budget, const struct segment *segment,
			 const struct options *options, uint64_t now)
{
	return balance(budget, segment, options, now) < -SAVINGS;
}

void budget_ration(struct budget *budget, const struct segment *segment,
		   const struct options *options, uint64_t now)
{
	const double left = balance(budget, segment, options, now);

	if (!budget_is_tight(options))
		return;
	if (budget->off_since && left > SAVINGS / 2) {
		budget->unsampled = budget_unsampled(budget, now);
		budget->off_since = 0;
		budget->resumed = now;
	} else if (!budget->off_since && left < -SAVINGS / 2) {
		budget->off_since = now;
	}
	segment->plan->resting = budget->off_since != 0;
}

bool budget_allows(struct budget *budget, const struct segment *segment,
		   const struct options *options, uint64_t now)
{
	budget_ration(budget, segment, options, now);
	return !budget_is_tight(options) ? balance(budget, segment, options, now) >= 0 :
					   !budget->off_since && now - budget->resumed >= WARM_UP;
}
