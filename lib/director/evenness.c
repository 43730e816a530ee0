#include "lib/director/evenness.h"

#include "lib/base/clock.h"

#include <math.h>

/* Experiments grow while even the steadiest measure changes by more than this, and shrink again
 * below half of it. Growing is no cure for a moody machine, so it has a limit. */
#define MOST_CHANGE 0.25
#define LONGEST_STRETCHED (300.0 * MILLISECOND)
#define MOST_STRETCH 2.5

/* In baselines. With each change capped too, one stall of the machine stretches nothing. */
enum { MEMORY = 8 };

void evenness_note(struct evenness *evenness, const double rates[MEASURES])
{
	const double limit = MOST_CHANGE * MOST_CHANGE;
	double least = INFINITY;

	for (enum measure measure = 0; measure < MEASURES; measure++) {
		const double before = evenness->rates[measure];
		const double change = before > 0 && rates[measure] > 0 ?
					      pow(log(rates[measure] / before), 2) :
					      INFINITY;

		evenness->changes[measure] +=
			(fmin(change, 4 * limit) - evenness->changes[measure]) / MEMORY;
		evenness->rates[measure] = rates[measure];
		least = fmin(least, evenness->changes[measure]);
	}
	evenness->stretch += least > limit ? 0.2 : least < limit / 4 ? -0.1 : 0;
	evenness->stretch = fmin(fmax(evenness->stretch, 0), MOST_STRETCH);
}

double evenness_stretch(const struct evenness *evenness, double length)
{
	return fmax(length, fmin(length * exp(evenness->stretch), LONGEST_STRETCHED));
}
