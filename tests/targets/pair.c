/* A worker, its client and an idle thread, which fail at any disturbance: EINTR, a changed
 * errno or register. They run until the standard input ends. */
#include "target.h"

#include <signal.h>
#include <sys/epoll.h>

static int requests[2], replies[2];
static volatile long served;

static NOINLINE void finish_request(void)
{
	served = served + 1; /* finish */
}

static void *serve(void *unused)
{
	char byte;
	sigset_t faults;

	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &faults, NULL);
	pthread_setname_np(pthread_self(), "worker");
	for (double sum = 0; read(requests[0], &byte, 1) == 1; sum += 0.5) {
		errno = EDOM;
		WORK(600); /* serve */
		MUST(*(volatile int *)&errno == EDOM && sum * 2 == (double)served);
		finish_request();
		MUST(write(replies[1], &byte, 1) == 1);
	}
	MUST(!"reached");
	return unused;
}

static void *ask(void *unused)
{
	pthread_setname_np(pthread_self(), "client");
	for (char byte = 0;;) {
		WORK(200); /* ask */
		MUST(write(requests[1], &byte, 1) == 1 && read(replies[0], &byte, 1) == 1);
	}
	return unused;
}

/* With an argument it bears EINTR, which any stop by GDB brings. */
int main(int argc, char **argv)
{
	const int events = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	(void)argv;
	signal(SIGSEGV, _exit);
	MUST(pipe(requests) == 0 && pipe(replies) == 0);
	MUST(epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
	spawn(serve, NULL);
	spawn(ask, NULL);
	puts("ready");
	fflush(stdout);
	while (epoll_wait(events, &event, 1, -1) != 1)
		MUST(argc > 1 && errno == EINTR);
	return 0;
}
