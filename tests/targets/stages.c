/* Two threads meet after each round, and both call one helper. A third only sleeps. */
#include "target.h"

static pthread_barrier_t barrier;
static volatile long finished;

static NOINLINE void helper(void)
{
	WORK(800); /* helper */
}

static NOINLINE void encode(void)
{
	WORK(1600); /* encode */
	helper();   /* call */
}

static NOINLINE void tidy(void)
{
	WORK(200); /* tidy */
	helper();
}

static void *keep_house(void *unused)
{
	pthread_setname_np(pthread_self(), "janitor-1");
	for (;; pthread_barrier_wait(&barrier))
		tidy();
	return unused;
}

static void *doze(void *unused)
{
	for (;;)
		usleep(20000); /* sleep */
	return unused;
}

static NOINLINE void finish_round(void)
{
	finished = finished + 1;
}

int main(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	spawn(keep_house, NULL);
	spawn(doze, NULL);
	for (;; finish_round()) {
		encode();
		pthread_barrier_wait(&barrier);
	}
}
