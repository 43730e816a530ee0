/* One thread and no macros. Arguments: the number of rounds, and the exit status. */
#include "target.h"

static volatile long finished;

static NOINLINE void heavy_step(void)
{
	WORK(840); /* heavy */
}

static inline __attribute__((always_inline)) void light_step(void)
{
	WORK(280); /* light */
}

/* no code */

static NOINLINE void finish_round(long round)
{
	finished = round + 1; /* finish */
}

static NOINLINE void never_called(void)
{
	puts("too many rounds");
}

int main(int argc, char **argv)
{
	const long rounds = argument(argc, argv, 1, 1000);

	for (long round = 0; round < rounds; round++) {
		heavy_step(); /* call */
		light_step();
		/* a gap */
		finish_round(round);
	}
	if (finished > rounds)
		never_called();
	printf("%ld rounds\n", finished);
	return (int)argument(argc, argv, 2, 0);
}
