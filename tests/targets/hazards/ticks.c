/* Timed waits on each clock end, and never early, while the main thread works. With an argument
 * it goes on until its input ends. */
#include "hazard.h"

#include <poll.h>

static volatile long ticks[CLOCK_MONOTONIC + 1];

static void *tick(void *which)
{
	const clockid_t clock = (clockid_t)((volatile long *)which - ticks);
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_condattr_t attributes;
	pthread_cond_t never;
	struct timespec due, now;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, clock);
	pthread_cond_init(&never, &attributes);
	pthread_mutex_lock(&mutex);
	for (;; ticks[clock] = ticks[clock] + 1) {
		clock_gettime(clock, &due);
		due.tv_sec += (due.tv_nsec + 2000000) / 1000000000;
		due.tv_nsec = (due.tv_nsec + 2000000) % 1000000000;
		while (pthread_cond_timedwait(&never, &mutex, &due) != ETIMEDOUT)
			continue;
		clock_gettime(clock, &now);
		MUST(now.tv_sec > due.tv_sec || now.tv_nsec >= due.tv_nsec);
	}
	return NULL;
}

static void await_ticks(void)
{
	for (int clock = 0; clock <= CLOCK_MONOTONIC; clock++)
		for (const long before = ticks[clock]; ticks[clock] == before;)
			usleep(200);
}

int main(int argc, char **argv)
{
	(void)argv;
	spawn(tick, (void *)&ticks[CLOCK_REALTIME]);
	spawn(tick, (void *)&ticks[CLOCK_MONOTONIC]);
	puts("ready");
	fflush(stdout);
	for (int i = 0; argc > 1 ? poll(&(struct pollfd){ 0, POLLIN, 0 }, 1, 0) <= 0 : i < 20;
	     i++) {
		make_rounds(20);
		await_ticks();
	}
	await_ticks();
	return 0;
}
