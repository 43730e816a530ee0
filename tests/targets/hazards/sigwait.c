/* Blocks every signal, and takes them by sigwait and signalfd. */
#include "hazard.h"

#include <sys/signalfd.h>

static sigset_t all;

static void *await_urgent(void *unused)
{
	int number;

	MUST(sigwait(&all, &number) == 0 && number == SIGURG);
	return unused;
}

int main(void)
{
	struct signalfd_siginfo taken;
	sigset_t seen;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);

	const int file = signalfd(-1, &all, SFD_NONBLOCK);

	for (int i = 0; i < 400; i++) {
		make_rounds(1);
		MUST(read(file, &taken, sizeof taken) < 0 && errno == EAGAIN);
		MUST(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) < 0 && errno == EAGAIN);
	}
	MUST(sigprocmask(SIG_BLOCK, NULL, &seen) == 0 && sigismember(&seen, SIGURG));
	raise(SIGALRM);
	MUST(read(file, &taken, sizeof taken) > 0 && taken.ssi_signo == SIGALRM);

	const pthread_t waiter = spawn(await_urgent, NULL);

	usleep(20000);
	kill(getpid(), SIGURG);
	return pthread_join(waiter, NULL);
}
