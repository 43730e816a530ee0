/* A normal belief about several numbers, built up from noisy linear equations in them. */
#ifndef COZ_GAUSSIAN_H
#define COZ_GAUSSIAN_H

#include <stddef.h>

struct gaussian {
	size_t size;
	/* Lower triangle, by rows. The precision, and after gaussian_solve() its Cholesky factor.
	 */
	double *matrix;
	double *mean; /* after gaussian_solve() */
};

/* Starts from independent priors. */
struct gaussian gaussian_from(size_t size, const double *means, const double *variances);
void gaussian_clear(struct gaussian *gaussian);

/* Learns that the sum of the numbers, each times its factor, is about `value`. */
void gaussian_observe(struct gaussian *gaussian, const double *factors, double value,
		      double variance);
/* Call it once, after the last equation. The rest need it. */
void gaussian_solve(struct gaussian *gaussian);

/* Of the precision. */
double gaussian_log_determinant(const struct gaussian *gaussian);
double gaussian_variance(const struct gaussian *gaussian, size_t index);
/* Turns independent standard normal values into a deviation from the mean, in place. */
void gaussian_deviate(const struct gaussian *gaussian, double *values);

#endif
