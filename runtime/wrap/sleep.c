/* Sleeps. The calling line is credited with them, and they end by virtual time. */
#include "runtime/sleep.h"
#include "runtime/wrap/wrapper.h"

#include <sched.h>
#include <threads.h>
#include <unistd.h>

static struct wait announced(struct wait wait, uint64_t length)
{
	wait_announce_sleep(&wait, length);
	return wait;
}

#define WRAP_SLEEP(type, name, parameters, arguments, length)        \
	EXPORT type name parameters                                  \
	{                                                            \
		struct wait wait = announced(WAIT_BEGIN(0), length); \
		const type result = REAL(name) arguments;            \
                                                                     \
		sleep_finish(&wait, WAIT_SLEPT, result == 0);        \
		return result;                                       \
	}

/* clang-format off */
WRAP_SLEEP(unsigned, sleep, (unsigned seconds), (seconds), SECONDS(seconds))
WRAP_SLEEP(int, usleep, (useconds_t time), (time), MICROSECONDS(time))
WRAP_SLEEP(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left),
	   (this_thread ? sleep_length(time) : 0))
WRAP_SLEEP(int, thrd_sleep, (const struct timespec *time, struct timespec *left), (time, left),
	   (this_thread ? sleep_length(time) : 0))
/* clang-format on */

/* Yielding in a loop is a spin that samples cannot recognise. It is no place for a pause: programs
 * time their yields, and take a slow one as a sign to block instead. */
EXPORT int sched_yield(void)
{
	struct thread *thread = current_thread();
	const uint64_t began = thread ? wall_time() : 0;
	const int result = REAL(sched_yield)();

	if (thread)
		wait_after_yield(thread, began);
	return result;
}

/* A sleep until a set time keeps a pace: it takes up whatever time is left, and
 * a faster line would only make it longer. A load generator keeps that pace in virtual time. */
EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			   struct timespec *left)
{
	const bool paces = flags & TIMER_ABSTIME;
	struct wait wait =
		announced(WAIT_BEGIN(0), paces ? 0 : (this_thread ? sleep_length(time) : 0));
	const bool is_virtual = paces && load_clock_lags(clock);
	struct timespec later;
	const int result = REAL(clock_nanosleep)(
		clock, flags, is_virtual ? load_real_deadline(time, &later) : time, left);

	if (paces && !is_virtual)
		wait_finish(&wait, WAIT_CHANNEL, 0);
	else
		sleep_finish(&wait, paces ? WAIT_TIMEOUT : WAIT_SLEPT, result == 0);
	return result;
}
