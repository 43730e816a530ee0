/* Takes out of a subject's gains the noise that other measurements explain. */
#ifndef COZ_CORRECT_H
#define COZ_CORRECT_H

#include "lib/analysis/curve.h"

/* How much a subject runs, from all the undisturbed samples of the profile. */
struct activity_rate {
	double rate;  /* its time over wall time; NAN if unknown */
	double error; /* relative */
};

/* If no thread had to pause, the program ran just as in a baseline, and comparing the two would
 * only add their noise. The gain is the delay itself. */
bool ran_unpaused(const struct observation *observations, size_t count);

/* `observations` are one subject's, in order of time, and are changed in place. */
struct error_model correct(struct observation *observations, size_t count,
			   const struct observations *all, enum point_kind kind,
			   struct activity_rate activity);

#endif
