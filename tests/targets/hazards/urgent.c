/* Relies on its own SIGURG, which has a deep handler, to end waits. */
#include "hazard.h"

#include <poll.h>

static volatile sig_atomic_t taken;
static pthread_t waiter;

static void take(int number)
{
	volatile char deep[300000];

	for (size_t at = sizeof deep; at > 0; at -= 1000)
		deep[at - 1] = (char)number;
	taken = taken + 1;
}

static void *nudge(void *is_done)
{
	while (!*(volatile int *)is_done) {
		usleep(5000);
		pthread_kill(waiter, SIGURG);
	}
	return NULL;
}

static void interrupt_a_read(void)
{
	int ends[2], is_done = 0;
	const pthread_t nudger = spawn(nudge, &is_done);

	MUST(pipe(ends) == 0 && read(ends[0], &(char){ 0 }, 1) == -1 && errno == EINTR);
	*(volatile int *)&is_done = 1;
	pthread_join(nudger, NULL);
}

int main(void)
{
	sigset_t urgent, none;

#ifdef __GLIBC__
	for (int number = 1; number < SIGRTMIN; number++)
		sysv_signal(number, SIG_DFL);
#endif
	sigaction(SIGURG, &(struct sigaction){ .sa_handler = take }, NULL);
	make_rounds(400);
	MUST(taken == 0);
	waiter = pthread_self();
	interrupt_a_read();

	sigemptyset(&none);
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	taken = 0;
	raise(SIGURG);
	MUST(sigsuspend(&none) == -1 && taken == 1);
	raise(SIGURG);
	MUST(taken == 1 && ppoll(NULL, 0, NULL, &none) == -1 && taken == 2);
	return 0;
}
