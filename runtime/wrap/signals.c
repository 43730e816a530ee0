#include "runtime/wrap/signals.h"

#include "runtime/signal/enrol.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/sampler.h"
#include "runtime/signal/stand_ins.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <sys/signalfd.h>

/* For each handler, the faults of ours that the program believes it to block. */
static uint64_t believed_masks[NSIG];

static uint64_t bits_of(const sigset_t *set)
{
	return set->__val[0];
}

static bool is_ours(int number)
{
	return number > 0 && number < NSIG && (runtime.signals & SIGNAL_BIT(number));
}

static bool needs_stand_in(const struct sigaction *action)
{
	return action && (action->sa_flags & SA_SIGINFO) && action->sa_handler != SIG_DFL &&
	       action->sa_handler != SIG_IGN && runtime.signals && !runtime.is_attached;
}

static int install(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction ours;

	if (needs_stand_in(action)) {
		ours = *action;
		ours.sa_sigaction = stand_in_for(action->sa_sigaction);
		action = &ours;
	}
	if (REAL(sigaction)(number, action, old) != 0)
		return -1;
	if (old)
		old->sa_sigaction = handler_behind(old->sa_sigaction);
	return 0;
}

static int set_other_action(int number, const struct sigaction *action, struct sigaction *old)
{
	const uint64_t faults = runtime.signals & FAULTS;
	struct sigaction without_faults;

	if (!faults || is_ours(number) || number <= 0 || number >= NSIG)
		return install(number, action, old);

	const uint64_t before = believed_masks[number];
	const uint64_t after = action ? bits_of(&action->sa_mask) & faults : before;

	if (action) {
		without_faults = *action;
		without_faults.sa_mask.__val[0] &= ~faults;
	}
	if (install(number, action ? &without_faults : NULL, old) != 0)
		return -1;
	if (old)
		old->sa_mask.__val[0] |= before;
	believed_masks[number] = after;
	return 0;
}

/* Samples come only in user mode, so it is the program's own signal that interrupts calls. And its
 * handler runs on the stack that it has asked for. */
static void follow_flags(int number)
{
	const int followed = SA_RESTART | SA_ONSTACK;
	struct sigaction ours;

	if (REAL(sigaction)(number, NULL, &ours) != 0)
		return;
	ours.sa_flags =
		(ours.sa_flags & ~followed) |
		(program_handles(number) ? program_actions[number].sa_flags & followed : followed);
	REAL(sigaction)(number, &ours, NULL);
}

void signals_take(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	const uint64_t bit = SIGNAL_BIT(number);
	uint64_t blocked = 0;

	/* Also libc's own: a thread must not be cancelled in the middle of our handler. */
	action.sa_mask.__val[0] = ~FAULTS | bit;

	struct sigaction before;

	if (is_ours(number) || install(number, NULL, &before) != 0)
		return;
	program_actions[number] = before;
	if (REAL(sigaction)(number, &action, NULL) != 0)
		return;
	runtime.signals |= bit;
	follow_flags(number);
	if (this_thread && signals_kept_open()) {
		SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &bit, &blocked, sizeof bit);
		this_thread->believed_blocked |= blocked & bit;
	}
	for (int other = 1; (bit & FAULTS) && other < NSIG; other++)
		if (set_other_action(other, NULL, &action) == 0 &&
		    (bits_of(&action.sa_mask) & bit) && !is_ours(other))
			set_other_action(other, &action, NULL);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!is_ours(number) || !is_profiled_process())
		return set_other_action(number, action, old);

	const struct sigaction before = program_actions[number];

	if (action) {
		program_actions[number] = *action;
		follow_flags(number);
	}
	if (old)
		*old = before;
	return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	if (!(flags & SA_NODEFER))
		sigaddset(&action.sa_mask, number);
	return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static sighandler_t as_program_set(sighandler_t handler)
{
	struct sigaction action = { .sa_handler = handler };

	action.sa_sigaction = handler_behind(action.sa_sigaction);
	return action.sa_handler;
}

#define WRAP_SIGNAL(name, flags)                                            \
	EXPORT sighandler_t name(int number, sighandler_t handler)          \
	{                                                                   \
		return is_ours(number) && handler != SIG_ERR ?              \
			       set_handler(number, handler, flags) :        \
			       as_program_set(REAL(name)(number, handler)); \
	}

WRAP_SIGNAL(signal, SA_RESTART)
WRAP_SIGNAL(sysv_signal, (int)SA_RESETHAND | SA_NODEFER)
/* What signal() is under -std=c11. */
WRAP_SIGNAL(__sysv_signal, (int)SA_RESETHAND | SA_NODEFER)

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	struct thread *thread = this_thread;

	if (!thread)
		return REAL(pthread_sigmask)(how, set, old);

	const uint64_t before = thread->believed_blocked;
	uint64_t after = before;
	sigset_t without_ours;

	if (set) {
		const uint64_t named = bits_of(set) & (signals_kept_open() | before);

		after = how == SIG_SETMASK ? named :
			how == SIG_BLOCK   ? before | named :
					     before & ~named;
		if (after != before && !is_profiled_process())
			return REAL(pthread_sigmask)(how, set, old);
		without_ours = *set;
		if (how != SIG_UNBLOCK)
			without_ours.__val[0] &= ~named;
		set = &without_ours;
	}

	const int error = REAL(pthread_sigmask)(how, set, old);

	if (error)
		return error;
	thread->believed_blocked = after;
	if (old)
		old->__val[0] |= before;
	if (before & ~after & SIGNAL_BIT(COZ_SIGNAL))
		signal_let_in();
	return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	const int error = pthread_sigmask(how, set, old);

	if (error)
		errno = error;
	return error ? -1 : 0;
}

const sigset_t *signals_allow_traps(const sigset_t *mask, sigset_t *copy)
{
	if (!mask || !(runtime.signals & FAULTS))
		return mask;
	*copy = *mask;
	copy->__val[0] &= ~(runtime.signals & FAULTS);
	return copy;
}

bool signals_open_for_call(const sigset_t *mask)
{
	const uint64_t ours = SIGNAL_BIT(COZ_SIGNAL);
	struct thread *thread = this_thread;

	if (!mask || !thread || !(thread->believed_blocked & ours & ~bits_of(mask)) ||
	    !program_handles(COZ_SIGNAL))
		return false;
	/* Really blocked until the call begins, as the program relies on. */
	SYSCALL(rt_sigprocmask, SIG_BLOCK, &ours, 0, sizeof ours);
	thread->believed_blocked &= ~ours;
	signal_let_in();
	return true;
}

void signals_close_after_call(const bool *was_opened)
{
	const uint64_t ours = SIGNAL_BIT(COZ_SIGNAL);

	if (!*was_opened)
		return;
	this_thread->believed_blocked |= ours;
	SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &ours, 0, sizeof ours);
}

EXPORT int sigsuspend(const sigset_t *set)
{
	UNDER_MASK(set);

	return REAL(sigsuspend)(ALLOWING_TRAPS(set));
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	struct thread *thread = this_thread;

	if (!thread)
		return REAL(sigaltstack)(stack, old);

	const stack_t before = thread->believed_stack, wanted = stack ? *stack : before;
	const bool keeps_ours = stack && !signal_stack_will_do(stack);

	if (REAL(sigaltstack)(keeps_ours ? &thread->signal_stack : stack, old) != 0)
		return -1;
	thread->believed_stack = wanted.ss_flags & SS_DISABLE ? (stack_t){ 0 } : wanted;
	if (old && old->ss_sp == thread->signal_stack.ss_sp)
		*old = (stack_t){ before.ss_sp, before.ss_sp ? old->ss_flags : SS_DISABLE,
				  before.ss_size };
	return 0;
}

static bool is_sample(int number, const siginfo_t *info)
{
	return number == COZ_SIGNAL && runtime.signals && sampler_source(info) != SOURCE_PROGRAM;
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	struct thread *thread = this_thread;
	struct wait wait = WAIT_BEGIN(0);
	const bool takes_ours = thread && sigismember(set, COZ_SIGNAL) == 1;
	siginfo_t taken = { .si_signo = COZ_SIGNAL };
	int number = COZ_SIGNAL;

	if (takes_ours)
		thread->awaits_signal = true;
	if (!takes_ours || !atomic_exchange(&runtime.holds_signal, false)) {
		do
			number = REAL(sigtimedwait)(set, &taken, timeout);
		while (is_sample(number, &taken));
	}
	if (takes_ours)
		thread->awaits_signal = false;
	wait_finish(&wait, number < 0 ? WAIT_TIMEOUT : WAIT_CHANNEL, 0);
	if (info && number > 0)
		*info = taken;
	return number;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	return sigtimedwait(set, info, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *taken)
{
	const int saved_errno = errno;
	int number;

	while ((number = sigtimedwait(set, NULL, NULL)) < 0 && errno == EINTR)
		continue;

	const int error = number < 0 ? errno : 0;

	errno = saved_errno;
	if (!error)
		*taken = number;
	return error;
}

EXPORT int signalfd(int file, const sigset_t *set, int flags)
{
	sigset_t without_ours = *set;

	without_ours.__val[0] &= ~runtime.signals;
	return REAL(signalfd)(file, &without_ours, flags);
}
