/* How a kind of thread's gain follows from the worth of the time that it saves. */
#ifndef COZ_SHAPE_H
#define COZ_SHAPE_H

#include <math.h>

enum shape_form {
	SHAPE_STRAIGHT,
	SHAPE_CAPPED,	 /* something else becomes the bottleneck */
	SHAPE_STEEPENING /* as a loss does under contention */
};

/* Each starts with a slope of 1. */
struct shape {
	enum shape_form form;
	float sharpness; /* of a cap: 1 is a corner, and less rounds it off, as uneven work does */
	float size;	 /* the cap, or how fast it steepens */
};

static inline double shape_gain(struct shape shape, double saved)
{
	if (shape.form == SHAPE_STEEPENING)
		return saved * (1 + shape.size * fabs(saved));
	if (shape.form == SHAPE_STRAIGHT || saved <= 0)
		return saved;

	/* The lower branch of a hyperbola between the slope and the cap. */
	const double sum = saved + shape.size, product = saved * shape.size;

	return 2 * product / (sum + sqrt(sum * sum - 4 * shape.sharpness * product));
}

#endif
