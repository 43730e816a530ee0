/* The runtime's globals, and the clocks. */
#include "runtime/signal/state.h"

#include <sched.h>

struct runtime runtime;

static int (*read_clock)(clockid_t, struct timespec *);

void wall_time_use(int (*vdso_clock_gettime)(clockid_t, struct timespec *))
{
	read_clock = vdso_clock_gettime;
}

uint64_t kernel_clock(clockid_t clock)
{
	struct timespec time = { 0 };

	SYSCALL(clock_gettime, clock, &time);
	return nanoseconds(&time);
}

uint64_t wall_time(void)
{
	struct timespec time;

	if (!read_clock || read_clock(CLOCK_MONOTONIC, &time) != 0)
		return kernel_clock(CLOCK_MONOTONIC);
	return nanoseconds(&time);
}

void raise_limit(_Atomic uint32_t *limit, uint32_t least)
{
	uint32_t seen = LOAD(*limit);

	while (seen < least && !atomic_compare_exchange_weak(limit, &seen, least))
		continue;
}

struct coz_core *this_core(void)
{
	const uint32_t index = (uint32_t)sched_getcpu() % COZ_MAX_CORES;

	raise_limit(&runtime.shared->core_limit, index + 1);
	return &runtime.shared->cores[index];
}
