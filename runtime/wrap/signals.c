#include "runtime/wrap/signals.h"

#include "runtime/signal/handler.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>

void signals_install_handler(void)
{
	struct sigaction action = { .sa_sigaction = handle_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };

	sigfillset(&action.sa_mask);
	REAL(sigaction)(COZ_SIGNAL, &action, &program_action);
}


EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (number != COZ_SIGNAL || !is_profiled_process())
		return REAL(sigaction)(number, action, old);

	const struct sigaction before = program_action;

	if (action)
		program_action = *action;
	if (old)
		*old = before;
	return 0;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, old;

	if (number != COZ_SIGNAL || handler == SIG_ERR)
		return REAL(signal)(number, handler);
	sigaddset(&action.sa_mask, number);
	return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	struct thread *thread = this_thread;

	if (!thread)
		return REAL(pthread_sigmask)(how, set, old);

	const bool was_blocked = thread->signal_blocked;
	bool blocked = was_blocked;
	sigset_t without_ours;

	if (set) {
		if (how == SIG_SETMASK || sigismember(set, COZ_SIGNAL))
			blocked = how != SIG_UNBLOCK && sigismember(set, COZ_SIGNAL);
		if (blocked != was_blocked && !is_profiled_process())
			return REAL(pthread_sigmask)(how, set, old);
		without_ours = *set;
		if (how != SIG_UNBLOCK)
			sigdelset(&without_ours, COZ_SIGNAL);
		set = &without_ours;
	}

	const int error = REAL(pthread_sigmask)(how, set, old);

	if (error)
		return error;
	thread->signal_blocked = blocked;
	if (old && was_blocked)
		sigaddset(old, COZ_SIGNAL);
	return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	const int error = pthread_sigmask(how, set, old);

	if (error)
		errno = error;
	return error ? -1 : 0;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	const struct thread *thread = this_thread;
	const bool disabling = stack && (stack->ss_flags & SS_DISABLE);
	const int result =
		REAL(sigaltstack)(thread && disabling ? &thread->signal_stack : stack, old);

	if (result == 0 && thread && old && old->ss_sp == thread->signal_stack.ss_sp)
		*old = (stack_t){ .ss_flags = SS_DISABLE };
	return result;
}
