/* Passes a point with every signal blocked, and in a handler, and has its own SIGTRAP handler. */
#include "target.h"

#include <poll.h>
#include <signal.h>

static volatile sig_atomic_t traps, visits;

static NOINLINE void visit(void)
{
	visits = visits + 1;
}

static void on_signal(int number)
{
	if (number == SIGTRAP)
		traps = traps + 1;
	else
		visit();
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal }, seen;
	sigset_t before;

	sigfillset(&action.sa_mask);
	MUST(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGTRAP, &action, NULL) == 0);
	MUST(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGTRAP));
	raise(SIGUSR1);
#ifdef __x86_64__
	__asm__ volatile("int3");
#else
	/* Elsewhere a handler returns to the trap itself. */
	raise(SIGTRAP);
#endif
	sigprocmask(SIG_BLOCK, &action.sa_mask, &before);
	visit();
	raise(SIGUSR1);
	sigdelset(&action.sa_mask, SIGUSR1);
	MUST(ppoll(NULL, 0, NULL, &action.sa_mask) < 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	MUST(traps == 1 && visits == 3);
	signal(SIGTRAP, SIG_DFL);
	raise(SIGTRAP);
	return 0;
}
