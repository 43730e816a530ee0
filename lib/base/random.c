#include "lib/base/random.h"

#include "lib/base/table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

uint64_t random_next(struct random *random)
{
	random->state += UINT64_C(0x9e3779b97f4a7c15);
	return hash_word(hash_word(hash_word(0, random->state >> 32), random->state), 0);
}

double random_fraction(struct random *random)
{
	return (double)(random_next(random) >> 11) * 0x1p-53;
}

double random_normal(struct random *random)
{
	const double radius = sqrt(-2 * log(1 - random_fraction(random)));

	return radius * cos(2 * M_PI * random_fraction(random));
}

uint64_t random_seed(void)
{
	uint64_t seed;

	while (getrandom(&seed, sizeof seed, 0) != sizeof seed)
		if (errno != EINTR)
			abort();
	return seed;
}

void random_secret(char *digits, size_t size)
{
	for (size_t i = 0; i < size; i++)
		digits[i] = "0123456789abcdef"[random_seed() % 16];
}
