/* System calls as waits and wakes. */
#include "runtime/bare/bare.h"

#include "runtime/clock/steps.h"
#include "runtime/sleep.h"
#include "runtime/transfer.h"

#include <errno.h>
#include <linux/sched.h>

enum { WORD, OPERATION, VALUE, TIMEOUT };

static bool waits_on_futex(const struct call *call)
{
	const int command = (int)call->arguments[OPERATION] & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
}

/* Which argument of a poll it is. */
static int timeout_of(const struct call *call)
{
	return call->kind == COZ_CALL_POLL || call->kind == COZ_CALL_FINE_POLL ? 2 : 3;
}

static bool counts_milliseconds(const struct call *call)
{
	return call->kind == COZ_CALL_POLL || call->kind == COZ_CALL_EPOLL;
}

static void begin_wait(struct thread *thread, struct call *call, uintptr_t site, enum wait_end end)
{
	call->wait = wait_begin(thread, site, 0);
	call->end = end;
}

static void begin_transfer(struct thread *thread, struct call *call, uintptr_t site)
{
	const struct transfer transfer = transfer_begin(thread, site, (int)call->arguments[0],
							call->kind == COZ_CALL_READ ? IN : OUT);

	call->wait = transfer.wait;
	call->end = transfer.end;
	call->key = transfer.key;
}

/* A sleep until a set time keeps a pace: a faster line would only make it longer. */
static void begin_sleep(struct thread *thread, struct call *call, uintptr_t site)
{
	const bool has_clock = call->kind == COZ_CALL_CLOCK_SLEEP;
	const bool paces = has_clock && (call->arguments[1] & TIMER_ABSTIME);

	begin_wait(thread, call, site, paces ? WAIT_CHANNEL : WAIT_SLEPT);
	if (thread && !paces)
		wait_announce_sleep(&call->wait,
				    sleep_length((const void *)call->arguments[has_clock ? 2 : 0]));
}

/* With nothing to watch it is a sleep. With no time to wait it is no wait. */
static void begin_poll(struct thread *thread, struct call *call, uintptr_t site)
{
	const bool watches = call->kind == COZ_CALL_SELECT ?
				     (int)call->arguments[0] :
				     timeout_of(call) == 3 || call->arguments[1];

	if (!counts_milliseconds(call) || (int)call->arguments[timeout_of(call)])
		begin_wait(thread, call, site, watches ? WAIT_TIMEOUT : WAIT_SLEPT);
}

static void begin_clone(struct thread *thread, const struct call *call, uintptr_t site)
{
	wait_wake(thread, site, 0);
	if (thread && call->number != SYS_clone3 &&
	    !(call->number == SYS_clone && (call->arguments[0] & CLONE_VM)))
		steps_before_fork();
}

static void begin_any(struct thread *thread, struct call *call, uintptr_t site)
{
	switch (call->kind) {
	case COZ_CALL_READ:
	case COZ_CALL_WRITE:
		begin_transfer(thread, call, site);
		break;
	case COZ_CALL_CONNECT:
		begin_wait(thread, call, site, WAIT_REPLY);
		break;
	case COZ_CALL_CLOSE:
		transfer_note_close(thread, site, (int)call->arguments[0]);
		channel_forget((int)call->arguments[0]);
		break;
	case COZ_CALL_DUPLICATE:
		channel_forget((int)call->arguments[1]);
		break;
	case COZ_CALL_FUTEX:
		call->key = call->arguments[WORD];
		if (waits_on_futex(call))
			begin_wait(thread, call, site, WAIT_WOKEN);
		else
			wait_wake(thread, site, call->key);
		break;
	case COZ_CALL_POLL ... COZ_CALL_SELECT:
		begin_poll(thread, call, site);
		break;
	case COZ_CALL_RING:
		begin_wait(thread, call, site, WAIT_POLLED);
		break;
	case COZ_CALL_WAIT:
		begin_wait(thread, call, site, WAIT_WOKEN);
		break;
	case COZ_CALL_SIGNAL_WAIT:
		begin_wait(thread, call, site, WAIT_CHANNEL);
		break;
	case COZ_CALL_WAKE:
		wait_wake(thread, site, 0);
		break;
	case COZ_CALL_CLONE:
		begin_clone(thread, call, site);
		break;
	case COZ_CALL_SLEEP:
	case COZ_CALL_CLOCK_SLEEP:
		begin_sleep(thread, call, site);
		break;
	case COZ_CALL_YIELD:
		call->wait = (struct wait){ thread, .began = thread ? wall_time() : 0 };
		break;
	case COZ_CALL_EXIT_ALL:
		wait_exit(thread);
		break;
	default:
		break;
	}
}

void call_begin(struct thread *thread, struct call *call, uintptr_t site)
{
	begin_any(thread, call, site);
	/* Its next event then finds a wait that passed no tap. */
	if (thread && !call->has_after)
		thread->in_call = false;
}

static long make_again(const struct call *call, int changed, long value)
{
	long arguments[CALL_ARGUMENTS];

	for (int i = 0; i < CALL_ARGUMENTS; i++)
		arguments[i] = i == changed ? value : call->arguments[i];
	return arch_syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3],
			    arguments[4], arguments[5]);
}

static long finish_futex(struct call *call, long result)
{
	const int command = (int)call->arguments[OPERATION] & FUTEX_CMD_MASK;
	const bool is_real_time =
		command == FUTEX_LOCK_PI || (call->arguments[OPERATION] & FUTEX_CLOCK_REALTIME);

	for (uint64_t extension;
	     result == -ETIMEDOUT && (extension = wait_extension(&call->wait, WAIT_TIMEOUT));) {
		const struct timespec later = timespec_of(
			extension +
			(command == FUTEX_WAIT ?
				 0 :
				 kernel_clock(is_real_time ? CLOCK_REALTIME : CLOCK_MONOTONIC)));

		result = make_again(call, TIMEOUT, (long)&later);
	}
	wait_finish(&call->wait, result == -ETIMEDOUT ? WAIT_TIMEOUT : WAIT_WOKEN, call->key);
	return result;
}

/* A select that times out has cleared its sets, so it can only sleep on. What is under a
 * millisecond may have to be spun off. */
static long finish_poll(struct call *call, long result)
{
	if (call->kind == COZ_CALL_SELECT && result == 0) {
		sleep_finish(&call->wait, call->end, true);
		return result;
	}
	for (uint64_t extension; result == 0 &&
				 (extension = wait_extension(&call->wait, call->end)) &&
				 (extension >= MILLISECONDS(1) || !counts_milliseconds(call));) {
		struct timespec time = timespec_of(extension);

		result =
			make_again(call, timeout_of(call),
				   counts_milliseconds(call) ? (long)(extension / MILLISECONDS(1)) :
							       (long)&time);
	}
	wait_finish(&call->wait, result > 0 ? WAIT_POLLED : call->end, 0);
	return result;
}

/* The address is the argument at `first`, and its length the next. */
static void stamp_destination(const struct call *call, int first)
{
	transfer_stamp_destination(&(struct transfer){ .wait = call->wait },
				   (const void *)call->arguments[first],
				   call->arguments[first + 1]);
}

long call_finish(struct call *call, long result)
{
	switch (call->kind) {
	case COZ_CALL_FUTEX:
		return finish_futex(call, result);
	case COZ_CALL_POLL ... COZ_CALL_SELECT:
		return finish_poll(call, result);
	case COZ_CALL_SLEEP:
	case COZ_CALL_CLOCK_SLEEP:
		sleep_finish(&call->wait, call->end, result == 0 && call->end == WAIT_SLEPT);
		return result;
	case COZ_CALL_YIELD:
		if (if_timed(call->wait.thread))
			wait_after_yield(call->wait.thread, call->wait.began);
		return result;
	case COZ_CALL_WRITE:
		if (call->number == SYS_sendto && result >= 0)
			stamp_destination(call, 4);
		break;
	case COZ_CALL_CONNECT:
		if (result == 0 || result == -EINPROGRESS) {
			stamp_destination(call, 1);
			channel_mark_connected((int)call->arguments[0]);
		}
		break;
	case COZ_CALL_LISTEN:
		runtime.shared->listeners += result == 0;
		break;
	case COZ_CALL_PIPE:
		if (result == 0)
			transfer_note_pipe(if_timed(this_thread), (const int *)call->arguments[0]);
		break;
	case COZ_CALL_CLONE:
		wait_after_spawn(if_timed(this_thread), false);
		break;
	default:
		break;
	}
	wait_finish(&call->wait, call->end, call->key);
	return result;
}
