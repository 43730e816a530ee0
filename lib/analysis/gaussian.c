#include "lib/analysis/gaussian.h"

#include "lib/base/memory.h"

#include <math.h>

static double *row_of(const struct gaussian *gaussian, size_t index)
{
	return gaussian->matrix + index * gaussian->size;
}

struct gaussian gaussian_from(size_t size, const double *means, const double *variances)
{
	const struct gaussian gaussian = { size, allocate(size * size, sizeof(double)),
					   allocate(size, sizeof(double)) };

	for (size_t i = 0; i < size; i++) {
		row_of(&gaussian, i)[i] = 1 / variances[i];
		gaussian.mean[i] = means[i] / variances[i];
	}
	return gaussian;
}

void gaussian_clear(struct gaussian *gaussian)
{
	free(gaussian->matrix);
	free(gaussian->mean);
	*gaussian = (struct gaussian){ 0 };
}

void gaussian_observe(struct gaussian *gaussian, const double *factors, double value,
		      double variance)
{
	for (size_t i = 0; i < gaussian->size; i++) {
		const double weight = factors[i] / variance;
		double *row = row_of(gaussian, i);

		gaussian->mean[i] += weight * value;
		for (size_t j = 0; j <= i && weight != 0; j++)
			row[j] += weight * factors[j];
	}
}

/* Divides by the factor, in place. gaussian_deviate() divides by its transpose. */
static void substitute_forward(const struct gaussian *gaussian, double *values)
{
	for (size_t i = 0; i < gaussian->size; i++) {
		const double *row = row_of(gaussian, i);

		for (size_t j = 0; j < i; j++)
			values[i] -= row[j] * values[j];
		values[i] /= row[i];
	}
}

void gaussian_deviate(const struct gaussian *gaussian, double *values)
{
	for (size_t i = gaussian->size; i--;) {
		const double *row = row_of(gaussian, i);

		values[i] /= row[i];
		for (size_t j = 0; j < i; j++)
			values[j] -= row[j] * values[i];
	}
}

void gaussian_solve(struct gaussian *gaussian)
{
	for (size_t i = 0; i < gaussian->size; i++) {
		double *row = row_of(gaussian, i);

		for (size_t j = 0; j <= i; j++) {
			const double *other = row_of(gaussian, j);
			double rest = row[j];

			for (size_t k = 0; k < j; k++)
				rest -= row[k] * other[k];
			/* Only rounding can make it negative. */
			row[j] = j < i ? rest / other[j] : sqrt(fmax(rest, 1e-9));
		}
	}
	substitute_forward(gaussian, gaussian->mean);
	gaussian_deviate(gaussian, gaussian->mean);
}

double gaussian_log_determinant(const struct gaussian *gaussian)
{
	double sum = 0;

	for (size_t i = 0; i < gaussian->size; i++)
		sum += 2 * log(row_of(gaussian, i)[i]);
	return sum;
}

double gaussian_variance(const struct gaussian *gaussian, size_t index)
{
	AUTO_FREE double *values = allocate(gaussian->size, sizeof *values);
	double sum = 0;

	values[index] = 1;
	substitute_forward(gaussian, values);
	for (size_t i = index; i < gaussian->size; i++)
		sum += values[i] * values[i];
	return sum;
}
