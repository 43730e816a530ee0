/* syscall(2), through which Rust and C++20 reach futexes, and calls that bear on the runtime. */
#include "runtime/mlock.h"
#include "runtime/seccomp.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/pointers.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

struct futex_entry {
	uint64_t value, address, flags;
};

enum { ARGUMENTS = 6 };
enum { RING_FLAGS = 3, NEW_SETTING = 1 };
enum { WORD, OPERATION, VALUE, TIMEOUT };

static long pass_on(long number, const long *argument)
{
	return REAL(syscall)(number, argument[0], argument[1], argument[2], argument[3],
			     argument[4], argument[5]);
}

static long wait_on_futex(struct wait wait, long *argument)
{
	const bool is_relative = (argument[OPERATION] & FUTEX_CMD_MASK) == FUTEX_WAIT;
	const clockid_t clock =
		argument[OPERATION] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
	struct timespec later;
	uint64_t extension;

	if (!is_relative)
		argument[TIMEOUT] =
			(long)load_real_deadline((const void *)argument[TIMEOUT], &later);

	long result = pass_on(SYS_futex, argument);

	while (result < 0 && errno == ETIMEDOUT &&
	       (extension = wait_extension(&wait, WAIT_TIMEOUT))) {
		later = timespec_of(extension + (is_relative ? 0 : kernel_clock(clock)));
		argument[TIMEOUT] = (long)&later;
		result = pass_on(SYS_futex, argument);
	}
	wait_finish(&wait, result < 0 && errno == ETIMEDOUT ? WAIT_TIMEOUT : WAIT_WOKEN,
		    argument[WORD]);
	return result;
}

/* It checks CPU timers in the middle of the call, and their signal would end the wait. */
static long enter_ring(struct wait wait, const long *argument)
{
	const uint64_t ours = SIGNAL_BIT(COZ_SIGNAL);
	uint64_t before = 0;

	SYSCALL(rt_sigprocmask, SIG_BLOCK, &ours, &before, sizeof ours);

	const long result = pass_on(SYS_io_uring_enter, argument);

	SYSCALL(rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before);
	wait_finish(&wait, result < 0 && errno == ETIME ? WAIT_TIMEOUT : WAIT_POLLED, 0);
	return result;
}

/* It gives the index of the futex that woke it. */
static long wait_on_futexes(struct wait wait, long *argument)
{
	struct timespec later;

	argument[TIMEOUT] = (long)load_real_deadline((const void *)argument[TIMEOUT], &later);

	const long result = pass_on(SYS_futex_waitv, argument);
	const struct futex_entry *futexes = (const struct futex_entry *)argument[WORD];

	wait_finish(&wait, result < 0 && errno == ETIMEDOUT ? WAIT_TIMEOUT : WAIT_WOKEN,
		    result < 0 ? 0 : futexes[result].address);
	return result;
}

/* The filter outlasts an exec. */
static void foresee_filter(long number, const long *argument)
{
	char *ticket = seccomp_foresee(number, argument) ? getenv(COZ_SESSION_VARIABLE) : NULL;

	if (ticket)
		*ticket = '\0';
}

EXPORT int prctl(int option, ...)
{
	long argument[5] = { option };
	va_list list;

	va_start(list, option);
	for (int i = 1; i < 5; i++)
		argument[i] = va_arg(list, long);
	va_end(list);
	foresee_filter(SYS_prctl, argument);
	return REAL(prctl)(option, argument[1], argument[2], argument[3], argument[4]);
}

EXPORT int mlockall(int flags)
{
	const long result = lock_all_but_ours(flags);

	if (result < 0)
		errno = (int)-result;
	return result == LOCKING_NOT_TRIED ? REAL(mlockall)(flags) : result < 0 ? -1 : 0;
}

EXPORT long syscall(long number, ...)
{
	long argument[ARGUMENTS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		argument[i] = va_arg(list, long);
	va_end(list);
	foresee_filter(number, argument);
	if (number == SYS_io_uring_enter && (argument[RING_FLAGS] & IORING_ENTER_GETEVENTS) &&
	    this_thread && !program_handles(COZ_SIGNAL))
		return enter_ring(WAIT_BEGIN(0), argument);
	if ((number == SYS_rt_sigprocmask || number == SYS_rt_sigaction) && argument[NEW_SETTING])
		pointers_distrust_handlers();
	if (number == SYS_futex_waitv)
		return wait_on_futexes(WAIT_BEGIN(0), argument);
	if (number != SYS_futex)
		return pass_on(number, argument);

	const int command = (int)argument[OPERATION] & FUTEX_CMD_MASK;

	if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
		return wait_on_futex(WAIT_BEGIN(0), argument);
	WAKE(argument[WORD]);
	return pass_on(number, argument);
}
