/* Turns of exactly 2 ms by the clock, which is the period of the sampler. */
#include "target.h"

static volatile long finished;

static NOINLINE void finish_round(void)
{
	finished = finished + 1;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static NOINLINE void three_quarters(long until)
{
	while (microseconds() < until)
		WORK(20);
}

static NOINLINE void one_quarter(long until)
{
	while (microseconds() < until)
		WORK(21);
}

int main(void)
{
	for (long start = microseconds(); finished < 1500; start += 2000, finish_round()) {
		three_quarters(start + 1500);
		one_quarter(start + 2000);
	}
	return 0;
}
