/* Makes experiments longer where the work comes in lumps that a short one cannot average. */
#ifndef COZ_EVENNESS_H
#define COZ_EVENNESS_H

#include "lib/analysis/observe.h"

/* Starts zeroed. */
struct evenness {
	double rates[MEASURES];	  /* of progress, in the last baseline */
	double changes[MEASURES]; /* recent squared changes from one baseline to the next */
	double stretch;		  /* the logarithm of how much longer experiments have become */
};

/* A rate that is unknown is 0. */
void evenness_note(struct evenness *evenness, const double rates[MEASURES]);
double evenness_stretch(const struct evenness *evenness, double length);

#endif
