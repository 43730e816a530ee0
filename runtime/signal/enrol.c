#include "runtime/signal/enrol.h"

#include "runtime/clock/delay.h"
#include "runtime/signal/handler.h"

void enrol_clocks(struct thread *thread, int tid, bool has_run)
{
	struct coz_thread *slot = thread->slot;

	STORE(slot->skipped, 0);
	STORE(slot->samples, 0);
	STORE(slot->ran, 0);
	STORE(slot->paused, 0);
	STORE(slot->switches, 0);
	STORE(slot->waits, 0);
	STORE(slot->preempted, 0);
	STORE(slot->idle, 0);
	STORE(slot->slept, 0);
	STORE(slot->sleep_began, 0);
	STORE(thread->tid, tid);
	slot->tid = tid;
	delay_start(thread, has_run ? kernel_clock(thread_clock(thread)) : 0);
}

bool signal_stack_will_do(const stack_t *stack)
{
	enum { ROOM_FOR_HANDLERS = 16384 };

	return !(stack->ss_flags & SS_DISABLE) &&
	       stack->ss_size >= 3 * runtime.signal_frame_size + ROOM_FOR_HANDLERS;
}

static void unblock_signals(struct thread *thread)
{
	const uint64_t ours = signals_kept_open();
	uint64_t before = 0;
	stack_t stack = { 0 };

	SYSCALL(sigaltstack, &thread->signal_stack, &stack);
	thread->believed_stack = stack;
	if (signal_stack_will_do(&stack))
		SYSCALL(sigaltstack, &stack, 0);
	SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &ours, &before, sizeof ours);
	thread->believed_blocked |= before & ours;
}

void enrol_lane(const struct thread *thread)
{
	host_set_lane(slot_number(thread) % COZ_LANES * sizeof runtime.shared->counters[0]);
}

void enrol_self(struct thread *thread)
{
	thread->stack_top = (uintptr_t)__builtin_frame_address(0) | (SMALLEST_PAGE - 1);
	enrol_lane(thread);
	/* Go gives each thread a stack for signals, and checks that it is on that. */
	if (runtime.host != COZ_HOST_GO)
		unblock_signals(thread);
	host_set_thread(thread);
}
