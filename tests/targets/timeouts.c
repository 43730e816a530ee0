/* One thread computes while another checks that each kind of timeout still
 * expires, and never early. */
#include "target.h"

#include <coz.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

enum { MS = 10, NS = MS * 1000000, KINDS = 8 };

static void *compute(void *unused)
{
	for (;;) {
		WORK(1000); /* computes */
		COZ_PROGRESS;
	}
	return unused;
}

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct timespec soon(clockid_t clock)
{
	const long time = now(clock) + NS;

	return (struct timespec){ time / 1000000000, time % 1000000000 };
}

static void time_out(int kind, int quiet, int poller)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	const struct timespec real = soon(CLOCK_REALTIME), steady = soon(CLOCK_MONOTONIC);
	sem_t empty;
	fd_set files;
	int word = 0;

	sem_init(&empty, 0, 0);
	FD_ZERO(&files);
	FD_SET(quiet, &files);
	pthread_mutex_lock(&lock);
	MUST(kind != 0 || pthread_cond_timedwait(&never, &lock, &real) == ETIMEDOUT);
	MUST(kind != 1 ||
	     pthread_cond_clockwait(&never, &lock, CLOCK_MONOTONIC, &steady) == ETIMEDOUT);
	pthread_mutex_unlock(&lock);
	MUST(kind != 2 || (sem_timedwait(&empty, &real) < 0 && errno == ETIMEDOUT));
	MUST(kind != 3 || poll(&(struct pollfd){ quiet, POLLIN, 0 }, 1, MS) == 0);
	MUST(kind != 4 || epoll_wait(poller, &(struct epoll_event){ 0 }, 1, MS) == 0);
	MUST(kind != 5 ||
	     select(quiet + 1, &files, NULL, NULL, &(struct timeval){ 0, MS * 1000 }) == 0);
	MUST(kind != 6 || usleep(MS * 1000) == 0);
	MUST(kind != 7 ||
	     (syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ 0, NS }) < 0 &&
	      errno == ETIMEDOUT));
}

int main(void)
{
	const int poller = epoll_create1(0);
	long longest = 0;
	int ends[2];

	MUST(pipe(ends) == 0);
	spawn(compute, NULL);
	for (int round = 0; round < 20 * KINDS; round++) {
		const long began = now(CLOCK_MONOTONIC);

		time_out(round % KINDS, ends[0], poller);

		const long took = now(CLOCK_MONOTONIC) - began;

		MUST(took >= NS);
		longest = took > longest ? took : longest;
	}
	printf("%ld\n", longest / 1000000);
	return 0;
}
