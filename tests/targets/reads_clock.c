/* Spends its time in the kernel's clock code, which runs in the process. */
#include "target.h"

static NOINLINE void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		read_clock();
	return 0;
}
