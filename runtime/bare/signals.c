/* Keeps our signal, and shows the program what it would see alone. Go gives each thread a stack for
 * signals and hardly blocks any, so there only the handler is ours. */
#include "runtime/bare/bare.h"

#include "runtime/signal/enrol.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/memory.h"

/* Signals whose handlers are shown the mask that they interrupt, other than faults and libc's. */
static _Atomic uint64_t mask_readers;

static void note_mask_reader(int number, const struct kernel_action *action)
{
	enum { FIRST_OF_LIBC = 32, LAST_OF_LIBC = 34 };
	const uint64_t fatal =
		FAULTS | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGABRT);

	if (number > 0 && number < NSIG && (number < FIRST_OF_LIBC || number > LAST_OF_LIBC) &&
	    (action->flags & SA_SIGINFO))
		mask_readers |= SIGNAL_BIT(number) & ~fatal;
}

/* Such a handler would find ours open, which the program has blocked. */
static bool may_stay_open(void)
{
	uint64_t blocked = 0;

	if (mask_readers)
		SYSCALL(rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked);
	return signals_kept_open() && !(mask_readers & ~blocked);
}

static void mask_ours(int how)
{
	const uint64_t ours = SIGNAL_BIT(HOST_SIGNAL);

	SYSCALL(rt_sigprocmask, how, &ours, 0, sizeof ours);
}

/* Samples come only in user mode, so it is the program's own signal that interrupts calls. And its
 * handler runs on the stack that it has asked for, unless that could be a goroutine's. */
static bool install(int number, void (*handler)(int, siginfo_t *, void *))
{
	const uint64_t followed = SA_RESTART | SA_ONSTACK;
	const struct kernel_action action = {
		handler,
		SA_SIGINFO | ARCH_RESTORER_FLAG | (is_go() ? SA_ONSTACK : 0) |
			(program_handles(number) ? program_actions[number].sa_flags & followed :
						   followed),
		arch_return_from_signal,
		~FAULTS,
	};

	return SYSCALL(rt_sigaction, number, &action, 0, sizeof action.mask) == 0;
}

static void note_action(int number, const struct kernel_action *action)
{
	struct sigaction *noted = &program_actions[number];

	noted->sa_flags = (int)action->flags;
	noted->sa_restorer = action->restorer;
	noted->sa_mask.__val[0] = action->mask;
	noted->sa_sigaction = action->handler;
}

void signals_take(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct kernel_action before = { 0 };

	SYSCALL(rt_sigaction, number, 0, &before, sizeof before.mask);
	note_action(number, &before);
	if (install(number, handler))
		runtime.signals |= SIGNAL_BIT(number);
}

static bool is_null_or_readable(const void *address, size_t size)
{
	return !address ||
	       memory_is_readable(&(struct memory_reader){ 0 }, (uintptr_t)address, size);
}

bool signals_stand_in(const struct call *call)
{
	const int number = (int)call->arguments[0];
	const struct kernel_action *action = (const void *)call->arguments[1];
	struct kernel_action *old = (void *)call->arguments[2];

	if (!runtime.signals || !is_null_or_readable(action, sizeof *action))
		return false;
	if (action)
		note_mask_reader(number, action);
	if (number != HOST_SIGNAL || !is_profiled_process() ||
	    !is_null_or_readable(old, sizeof *old))
		return false;

	const struct sigaction *noted = &program_actions[number];
	const struct kernel_action before = { noted->sa_sigaction, (unsigned)noted->sa_flags,
					      noted->sa_restorer, noted->sa_mask.__val[0] };

	if (action) {
		note_action(number, action);
		install(number, handle_signal);
	}
	if (old)
		*old = before;
	return true;
}

static bool names_ours(long set)
{
	uint64_t bits = 0;

	return memory_read_word(&(struct memory_reader){ 0 }, set, &bits) &&
	       (bits & SIGNAL_BIT(HOST_SIGNAL));
}

void signals_before(struct thread *thread, struct call *call)
{
	/* A program that has a use for the signal relies on its being really blocked. */
	if (thread->believed_blocked && !signals_kept_open()) {
		mask_ours(SIG_BLOCK);
		thread->believed_blocked = 0;
		signal_let_in();
	}
	if (!call->has_after)
		return;
	/* The old value may be written over the new one. */
	if (call->kind == COZ_CALL_SIGNAL_MASK)
		call->key = call->arguments[1] && names_ours(call->arguments[1]);
	if (call->kind == COZ_CALL_SIGNAL_WAIT && thread->believed_blocked &&
	    names_ours(call->arguments[0])) {
		thread->awaits_signal = true;
		signal_let_in();
	}
	/* It checks CPU timers in the middle of the call, and their signal would end the wait. */
	if (call->kind == COZ_CALL_RING && !program_handles(HOST_SIGNAL))
		mask_ours(SIG_BLOCK);
}

static void follow_mask(struct thread *thread, const struct call *call)
{
	const uint64_t before = thread->believed_blocked;
	const int how = (int)call->arguments[0];
	uint64_t *old = (uint64_t *)call->arguments[2];

	if (old)
		*old |= before;
	if (call->key && how != SIG_UNBLOCK && may_stay_open()) {
		thread->believed_blocked = SIGNAL_BIT(HOST_SIGNAL);
		mask_ours(SIG_UNBLOCK);
	} else if (before && call->arguments[1] && (call->key || how == SIG_SETMASK)) {
		thread->believed_blocked = 0;
		signal_let_in();
	}
}

static void follow_stack(struct thread *thread, const struct call *call)
{
	const stack_t before = thread->believed_stack;
	stack_t *old = (stack_t *)call->arguments[1], now = { 0 };

	if (old && old->ss_sp == thread->signal_stack.ss_sp)
		*old = (stack_t){ before.ss_sp, before.ss_sp ? old->ss_flags : SS_DISABLE,
				  before.ss_size };
	if (!call->arguments[0] || SYSCALL(sigaltstack, 0, &now) != 0)
		return;
	thread->believed_stack = now.ss_flags & SS_DISABLE ? (stack_t){ 0 } : now;
	if (!signal_stack_will_do(&now))
		SYSCALL(sigaltstack, &thread->signal_stack, 0);
}

void signals_after(struct thread *thread, const struct call *call, long result)
{
	if (call->kind == COZ_CALL_SIGNAL_MASK && result == 0)
		follow_mask(thread, call);
	if (call->kind == COZ_CALL_SIGNAL_STACK && result == 0)
		follow_stack(thread, call);
	if ((call->kind == COZ_CALL_SIGNAL_WAIT &&
	     atomic_exchange(&thread->awaits_signal, false)) ||
	    (call->kind == COZ_CALL_RING && !program_handles(HOST_SIGNAL)))
		mask_ours(SIG_UNBLOCK);
}
