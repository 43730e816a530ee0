/* Passes `look` a pointer to a page that another thread keeps unmapping, also with every signal
 * blocked and in a handler. With an argument it then crashes, in "handled" into its own handler. */
#include "target.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, ROUNDS = 20000 };

static int *page;

NOINLINE void look(const int *number)
{
	__asm__ volatile("" : : "r"(number) : "memory");
}

static void protect(int protection)
{
	MUST(mprotect(page, PAGE, protection) == 0);
}

static void look_at_page(int number)
{
	(void)number;
	protect(PROT_READ);
	look(page);
	protect(PROT_NONE);
	look(page);
}

static void *look_with_signals_blocked(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < ROUNDS; i++)
		look(page);
	look_at_page(0);
	return unused;
}

static void note_crash(int number, siginfo_t *info, void *context)
{
	(void)context;
	_exit(number == SIGSEGV && info->si_addr == page ? 42 : 1);
}

int main(int argc, char **argv)
{
	/* The kernel's own word: the handler is coz's, or the fast way is not tested. */
	struct {
		void *handler;
		uint64_t rest[3];
	} real;
	struct sigaction action = { .sa_handler = look_at_page }, seen;

	page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(sigaction(SIGSEGV, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
	MUST(syscall(SYS_rt_sigaction, SIGSEGV, NULL, &real, 8) == 0 && real.handler);
	sigfillset(&action.sa_mask);
	sigaction(SIGUSR1, &action, NULL);
	MUST(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGSEGV));
	raise(SIGUSR1);

	const pthread_t other = spawn(look_with_signals_blocked, NULL);

	for (int i = 0; i < ROUNDS; i++)
		protect(i % 2 ? PROT_NONE : PROT_READ);
	pthread_join(other, NULL);
	protect(PROT_NONE);
	if (argc > 1 && strcmp(argv[1], "handled") == 0)
		sigaction(SIGSEGV,
			  &(struct sigaction){ .sa_sigaction = note_crash, .sa_flags = SA_SIGINFO },
			  NULL);
	look_at_page(0);
	if (argc > 1)
		return *(volatile int *)page;
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, 8);
	look_at_page(0);
	return 0;
}
