/* Fits gain against speedup for one subject and one point. */
#ifndef COZ_CURVE_H
#define COZ_CURVE_H

#include "lib/analysis/observe.h"
#include "lib/analysis/statistics.h"

struct curve_point {
	double speedup;
	struct estimate gain;
	size_t experiments;
	struct estimate raw; /* the median of their raw gains, and its quartiles */
};

struct curve {
	VECTOR(struct curve_point) points; /* as measured, by speedup */
	struct estimate slope;
	double knee;	       /* the speedup past which it gains no more, or NAN */
	struct estimate half;  /* the gain at a speedup of 50% */
	struct estimate whole; /* and at 100% */
	size_t freedom;
};

/* What is known of the errors, besides the scatter of the gains themselves. */
struct error_model {
	double noise;	    /* expected in one gain, or NAN */
	double inflation;   /* of the variance, because gains share baselines */
	double scale_error; /* relative, and common to all the gains */
	double shared;	    /* a variance that their scatter does not show, times their number */
	bool is_skewed;	    /* an outlier is a part of the mean, and no accident */
};

/* With fewer observations, an outlier cannot be told from the rest. */
enum { FEWEST_FOR_OUTLIERS = 5 };

/* Pulls outliers in, in place. There must be at least one observation. */
struct curve curve_fit(struct observation *observations, size_t count, struct error_model model);

/* The fitted gain at a speedup of at most 1. Below 0 it extends the slope. */
struct estimate curve_predict(const struct curve *curve, double speedup);

#endif
