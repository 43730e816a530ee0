/* Random choices that a seed repeats, and secrets that nothing does. */
#ifndef COZ_RANDOM_H
#define COZ_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
	uint64_t state;
};

uint64_t random_next(struct random *random);
/* From 0 up to, but not including, 1. */
double random_fraction(struct random *random);
/* With a mean of 0 and a variance of 1. */
double random_normal(struct random *random);

uint64_t random_seed(void);
/* Fills in `size` hexadecimal digits, with no terminator. */
void random_secret(char *digits, size_t size);

#endif
