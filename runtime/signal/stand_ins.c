#include "runtime/signal/stand_ins.h"

#include "runtime/signal/handler.h"

enum { STAND_INS = 16 };

void run_handler(signal_handler *handler, int number, siginfo_t *info, ucontext_t *context)
{
	/* A handler that chains to another may pass it none. */
	if (!context) {
		handler(number, info, context);
		return;
	}

	unsigned long *mask = &context->uc_sigmask.__val[0];
	const uint64_t believed = this_thread ? this_thread->believed_blocked : 0;
	const uint64_t open = signals_kept_open() & ~*mask;

	*mask |= believed;
	handler(number, info, context);

	struct thread *thread = this_thread;

	if (!thread)
		return;
	thread->believed_blocked = *mask & (open | believed);
	*mask &= ~open;
	if (!(thread->believed_blocked & SIGNAL_BIT(HOST_SIGNAL)))
		signal_let_in();
}

/* Each stand-in keeps its handler for good, since code that goes round our wrappers may have read
 * its address, and may call it or put it back at any time. */
static _Atomic(signal_handler *) stood_in_for[STAND_INS];

/* clang-format off */
#define EVERY_STAND_IN(each) \
	each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) \
	each(8) each(9) each(10) each(11) each(12) each(13) each(14) each(15)
/* clang-format on */
#define DEFINE(n)                                                            \
	static void stand_in_##n(int number, siginfo_t *info, void *context) \
	{                                                                    \
		run_handler(stood_in_for[n], number, info, context);         \
	}
#define LIST(n) stand_in_##n,

EVERY_STAND_IN(DEFINE)

static signal_handler *const stand_ins[STAND_INS] = { EVERY_STAND_IN(LIST) };

signal_handler *stand_in_for(signal_handler *handler)
{
	for (int i = 0; i < STAND_INS && handler_behind(handler) == handler; i++) {
		signal_handler *present = NULL;

		if (atomic_compare_exchange_strong(&stood_in_for[i], &present, handler) ||
		    present == handler)
			return stand_ins[i];
	}
	return handler;
}

signal_handler *handler_behind(signal_handler *handler)
{
	for (int i = 0; i < STAND_INS; i++)
		if (handler == stand_ins[i])
			return stood_in_for[i];
	return handler;
}
