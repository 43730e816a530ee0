/* A client and a server take turns, so all the server's work is on the critical
 * path. The cases differ only in how one side wakes the other. */
#include "truth.h"
#include <arpa/inet.h>
#include <linux/futex.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum side { CLIENT, SERVER };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_int turn = CLIENT;
static sem_t ready[2];
static int channel[2][2]; /* [side]: the end it reads, the end that wakes it */

static void wake(enum side side)
{
	if (is_case("cond") || is_case("clockwait")) {
		pthread_mutex_lock(&lock);
		turn = side;
		pthread_mutex_unlock(&lock);
		pthread_cond_broadcast(&changed);
	} else if (is_case("semaphore")) {
		sem_post(&ready[side]);
	} else if (is_case("futex") || is_case("waitv")) {
		turn = side;
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	} else {
		MUST(write(channel[side][1], "x", 1) == 1);
	}
}

#ifndef __GLIBC__
#define pthread_cond_clockwait(condition, mutex, clock, time) pthread_cond_wait(condition, mutex)
#endif

static void await(enum side side)
{
	if (is_case("cond") || is_case("clockwait")) {
		struct timespec never = { .tv_sec = 1 << 30 };

		pthread_mutex_lock(&lock);
		while (turn != (int)side)
			if (is_case("cond"))
				pthread_cond_wait(&changed, &lock);
			else
				pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &never);
		pthread_mutex_unlock(&lock);
	} else if (is_case("semaphore")) {
		while (sem_wait(&ready[side]))
			continue;
	} else if (is_case("futex")) {
		while (turn != (int)side)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !side, NULL);
	} else if (is_case("waitv")) {
		enum { WAITV = 449, OF_32_BITS = 2 };
		const uint64_t one[] = { !side, (uintptr_t)&turn, OF_32_BITS | FUTEX_PRIVATE_FLAG };

		while (turn != (int)side)
			syscall(WAITV, one, 1, 0, NULL, 0);
	} else {
		struct pollfd in = { .fd = channel[side][0], .events = POLLIN };
		char byte;

		while (is_case("tcp") && poll(&in, 1, -1) != 1)
			continue;
		if (read(in.fd, &byte, 1) == 0)
			exit(0);
	}
}

static void connect_over_loopback(int ends[2])
{
	struct sockaddr_in at = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof at;
	int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	MUST(bind(listener, (void *)&at, size) == 0 && listen(listener, 1) == 0);
	MUST(getsockname(listener, (void *)&at, &size) == 0);
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	MUST(connect(ends[1], (void *)&at, size) == 0);
	MUST((ends[0] = accept(listener, NULL, NULL)) >= 0);
	setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	close(listener);
}

static void *serve(void *unused)
{
	for (;;) {
		await(SERVER);
		WORK(about(target(3000))); /* target: cond clockwait semaphore futex waitv pipe tcp process */
		wake(CLIENT);
	}
	return unused;
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	for (int side = CLIENT; side <= SERVER; side++) {
		sem_init(&ready[side], 0, 0);
		if (is_case("tcp"))
			connect_over_loopback(channel[side]);
		else
			MUST(pipe(channel[side]) == 0);
	}
	if (!is_case("process")) {
		spawn(serve);
	} else if (fork() == 0) {
		close(channel[SERVER][1]);
		serve(NULL);
	}
	do {
		WORK(about(2000));
		wake(SERVER);
		await(CLIENT);
	} while (truth_progress());
	truth_finish();
}
