/* Has its own SIGPROF timer, and SIGURG and SIGSEGV handlers. */
#include "hazard.h"

#include <setjmp.h>
#include <sys/time.h>

static volatile sig_atomic_t counts[NSIG];
static sigjmp_buf way_out;

static void count(int number)
{
	counts[number] = counts[number] + 1;
	if (number == SIGSEGV)
		siglongjmp(way_out, 1);
}

static void take(int number)
{
	struct sigaction seen;

	MUST(sigaction(number, &(struct sigaction){ .sa_handler = count }, &seen) == 0);
	MUST(seen.sa_handler == SIG_DFL);
	MUST(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == count);
}

int main(void)
{
	int *volatile nowhere = NULL;
	sigset_t urgent;

	take(SIGPROF);
	take(SIGURG);
	take(SIGSEGV);
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);
	make_rounds(300);
	MUST(counts[SIGPROF] > 0 && counts[SIGURG] == 0);
	kill(getpid(), SIGURG);
	MUST(counts[SIGURG] == 1);

	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	kill(getpid(), SIGURG);
	make_rounds(100);
	MUST(counts[SIGURG] == 1);
	sigprocmask(SIG_UNBLOCK, &urgent, NULL);
	MUST(counts[SIGURG] == 2);

	if (!sigsetjmp(way_out, 1))
		*nowhere = 0; /* NOLINT: the fault is the test */
	MUST(counts[SIGSEGV] == 1);
	return 0;
}
