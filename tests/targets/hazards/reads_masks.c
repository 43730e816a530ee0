/* As a language's runtime may, it blocks a group of signals together, SIGURG among them, and its
 * handler for another checks that the interrupted code had all of them blocked or none. */
#include "hazard.h"

#include <ucontext.h>

static volatile sig_atomic_t checks;

static void check_masks(int number, siginfo_t *info, void *context)
{
	const sigset_t *interrupted = &((ucontext_t *)context)->uc_sigmask;
	sigset_t own;

	(void)number;
	(void)info;
	pthread_sigmask(SIG_BLOCK, NULL, &own);
	MUST(sigismember(interrupted, SIGURG) == sigismember(interrupted, SIGALRM));
	MUST(sigismember(&own, SIGURG) && sigismember(&own, SIGALRM));
	checks = checks + 1;
}

static void do_nothing(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	(void)context;
}

/* libc's own name for it, which passes no wrapper. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

int main(void)
{
	struct sigaction action = { .sa_sigaction = check_masks, .sa_flags = SA_SIGINFO };

	sigaddset(&action.sa_mask, SIGURG);
	sigaddset(&action.sa_mask, SIGALRM);
	sigaction(SIGWINCH, &action, NULL);
	__sigaction(SIGWINCH, NULL, &action);
	sigaction(SIGWINCH,
		  &(struct sigaction){ .sa_sigaction = do_nothing, .sa_flags = SA_SIGINFO }, NULL);
	__sigaction(SIGWINCH, &action, NULL);
	for (int i = 0; i < 40; i++) {
		pthread_sigmask(i % 2 ? SIG_BLOCK : SIG_UNBLOCK, &action.sa_mask, NULL);
		raise(SIGWINCH);
		make_rounds(10);
	}
	return checks != 40;
}
