/* Sleeps, polls and reads without handling EINTR, and relies on errno. */
#include "hazard.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>

static int ends[2];

static void *feed(void *unused)
{
	for (;;) {
		WORK(300);
		MUST(write(ends[1], "x", 1) == 1);
		MUST(usleep(500) == 0);
	}
	return unused;
}

int main(void)
{
	const struct timespec moment = { 0, 100000 };
	const int events = epoll_create1(0);
	struct epoll_event event;
	struct timespec now;
	sem_t never;
	char byte;

	MUST(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0);
	spawn(feed, NULL);
	for (int i = 0; i < 400; i++) {
		errno = EDOM;
		make_rounds(1);
		MUST(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
		MUST(select(0, NULL, NULL, NULL, &(struct timeval){ 0, 100 }) == 0);
		MUST(epoll_wait(events, &event, 1, 1) == 0 && read(ends[0], &byte, 1) == 1);
		MUST(*(volatile int *)&errno == EDOM);
		clock_gettime(CLOCK_REALTIME, &now);
		MUST(sem_timedwait(&never, &now) < 0 && errno == ETIMEDOUT);
	}
	_exit(0);
}
