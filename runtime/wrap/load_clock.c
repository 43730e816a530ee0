#include "runtime/wrap/load_clock.h"

#include "runtime/glibc/real.h"
#include "runtime/signal/memory.h"

#include <errno.h>
#include <sys/time.h>

enum { CLOCKS = CLOCK_TAI + 1 };

bool load_clock_lags(clockid_t clock)
{
	return load_lags() && clock >= 0 && clock < CLOCKS && clock != CLOCK_PROCESS_CPUTIME_ID &&
	       clock != CLOCK_THREAD_CPUTIME_ID;
}

uint64_t load_lag(void)
{
	if (!load_lags())
		return 0;

	const struct thread *thread = this_thread;
	const uint64_t paid = thread ? larger(thread->account.paid, LOAD(runtime.plan->floor)) :
				       LOAD(runtime.shared->delay);

	return excess(paid, LOAD(runtime.plan->load_lags_from));
}

const struct timespec *load_real_deadline(const struct timespec *deadline, struct timespec *later)
{
	const uint64_t lag = load_lag();

	/* The callee rejects a bad one, and a far one must not wrap. */
	if (!lag ||
	    !memory_is_readable(&(struct memory_reader){ 0 }, (uintptr_t)deadline,
				sizeof *deadline) ||
	    (uint64_t)deadline->tv_nsec >= SECONDS(1) || (uint64_t)deadline->tv_sec > UINT32_MAX)
		return deadline;
	*later = timespec_of(nanoseconds(deadline) + lag);
	return later;
}

/* An allocator may read a clock before the real functions are known, or from within dlsym. */
static int ask_kernel(clockid_t clock, struct timespec *time)
{
	const long result = SYSCALL(clock_gettime, clock, time);

	if (result == 0)
		return 0;
	errno = (int)-result;
	return -1;
}

static int read_real_clock(clockid_t clock, struct timespec *time)
{
	return (REAL_IF_FOUND(clock_gettime) ?: ask_kernel)(clock, time);
}

/* Threads have paid different amounts, but no clock may run backwards. */
static __attribute__((noinline)) int read_lagging_clock(clockid_t clock, struct timespec *time)
{
	static _Atomic uint64_t latest[CLOCKS];

	if (read_real_clock(clock, time) != 0)
		return -1;
	coz_raise(&latest[clock], excess(nanoseconds(time), load_lag()));
	*time = timespec_of(latest[clock]);
	return 0;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	return load_clock_lags(clock) ? read_lagging_clock(clock, time) :
					read_real_clock(clock, time);
}

static __attribute__((noinline)) int read_time_of_day(struct timeval *time, void *zone)
{
	struct timespec now = { 0 };

	if (zone)
		SYSCALL(gettimeofday, 0, zone);
	clock_gettime(CLOCK_REALTIME, &now);
	if (time)
		TIMESPEC_TO_TIMEVAL(time, &now);
	return 0;
}

EXPORT int gettimeofday(struct timeval *time, void *zone)
{
	__typeof__(gettimeofday) *real = REAL_IF_FOUND(gettimeofday);

	return real && !load_lags() ? real(time, zone) : read_time_of_day(time, zone);
}

EXPORT time_t time(time_t *seconds)
{
	__typeof__(time) *real = REAL_IF_FOUND(time);
	struct timeval now;

	if (real && !load_lags())
		return real(seconds);
	read_time_of_day(&now, NULL);
	if (seconds)
		*seconds = now.tv_sec;
	return now.tv_sec;
}

/* libc reads its own clock for this, and C11's timed waits take their deadlines from it. */
EXPORT int timespec_get(struct timespec *time, int base)
{
	return base == TIME_UTC && load_lags() && read_lagging_clock(CLOCK_REALTIME, time) == 0 ?
		       base :
		       REAL(timespec_get)(time, base);
}
