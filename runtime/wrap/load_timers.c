#include "runtime/wrap/load_timers.h"

#include "runtime/wrap/wrapper.h"

#include <string.h>
#include <sys/timerfd.h>

/* A smaller lag is not worth a system call. */
#define LEAST_SHIFT MICROSECONDS(20)
/* A timer that is further ahead was set by some call that we did not see. */
#define LONGEST_HOLD MILLISECONDS(500)

enum { MOST_TIMERS = 256 };

static struct timer {
	_Atomic int handle; /* its descriptor + 1, or 0 */
	clockid_t clock;
	const struct thread *user; /* the last to set or read it */
	uint64_t due, interval;	   /* by the lagging clock; the first is 0 unless it is armed */
	uint64_t lag;		   /* with which the kernel has it */
} timers[MOST_TIMERS];
static _Atomic uint32_t timer_limit;

static struct timer *timer_of(int file)
{
	for (struct timer *timer = timers; timer < timers + LOAD(timer_limit); timer++)
		if (file >= 0 && LOAD(timer->handle) == file + 1)
			return timer;
	return NULL;
}

void load_timer_forget(int file)
{
	struct timer *timer = timer_of(file);

	if (!timer)
		return;
	timer->due = 0;
	timer->handle = 0;
}

EXPORT int timerfd_create(clockid_t clock, int flags)
{
	const int file = REAL(timerfd_create)(clock, flags);

	if (file < 0 || !runtime.is_load)
		return file;
	load_timer_forget(file);
	for (uint32_t i = 0; i < MOST_TIMERS; i++) {
		if (atomic_compare_exchange_strong(&timers[i].handle, &(int){ 0 }, file + 1)) {
			timers[i].clock = clock;
			raise_limit(&timer_limit, i + 1);
			break;
		}
	}
	return file;
}

static uint64_t now_for(const struct timer *timer)
{
	return excess(kernel_clock(timer->clock), load_lag());
}

/* This also clears the ticks that have not been read. */
static void arm(struct timer *timer)
{
	timer->user = this_thread;
	timer->lag = load_lag();

	const struct itimerspec setting = { timespec_of(timer->interval),
					    timespec_of(timer->due + timer->lag) };

	SYSCALL(timerfd_settime, timer->handle - 1, TFD_TIMER_ABSTIME, &setting, 0);
}

EXPORT int timerfd_settime(int file, int flags, const struct itimerspec *setting,
			   struct itimerspec *old)
{
	struct timer *timer = timer_of(file);
	const int result = REAL(timerfd_settime)(file, flags, setting, old);

	if (!timer || result != 0)
		return result;

	const uint64_t value = nanoseconds(&setting->it_value);
	const bool is_plain =
		value && !(flags & TFD_TIMER_CANCEL_ON_SET) &&
		(setting->it_value.tv_sec | setting->it_interval.tv_sec) <= UINT32_MAX;

	timer->due = !is_plain ? 0 : flags & TFD_TIMER_ABSTIME ? value : value + now_for(timer);
	timer->interval = nanoseconds(&setting->it_interval);
	timer->user = this_thread;
	timer->lag = 0;
	if (timer->due && load_lag())
		arm(timer);
	return 0;
}

void load_timers_put_off(void)
{
	const uint64_t lag = load_lag();

	for (struct timer *timer = timers; timer < timers + LOAD(timer_limit); timer++)
		if (timer->due && timer->user == this_thread && lag > timer->lag + LEAST_SHIFT &&
		    now_for(timer) < timer->due)
			arm(timer);
}

void load_timer_recount(int file, void *count)
{
	struct timer *timer = timer_of(file);
	uint64_t ticks;

	if (!timer || !timer->due)
		return;
	/* It may have been closed by a call that passes no wrapper. */
	if (load_lags() && SYSCALL(timerfd_gettime, file, &(struct itimerspec){ 0 }) != 0) {
		load_timer_forget(file);
		return;
	}
	memcpy(&ticks, count, sizeof ticks);
	if (load_lag()) {
		const uint64_t now = now_for(timer);
		const struct timespec early =
			timespec_of(smaller(excess(timer->due, now), LONGEST_HOLD));

		if (now + LEAST_SHIFT < timer->due)
			SYSCALL(nanosleep, &early, 0);
		ticks = 1 + (timer->interval ? excess(now, timer->due) / timer->interval : 0);
		memcpy(count, &ticks, sizeof ticks);
	}
	timer->due = timer->interval ? timer->due + ticks * timer->interval : 0;
	timer->user = this_thread;
	if (timer->due && load_lag())
		arm(timer);
}
