/* Arguments: a number of libraries (./1.so and so on), of idle threads, and of rounds, in each of
 * which it calls every library. With no rounds it works until its input ends, and then prints its
 * longest stall. */
#include "target.h"

#include <dlfcn.h>
#include <poll.h>

enum { MOST_LIBRARIES = 2000 };

void small_work(void);

#ifdef LIBRARY
void small_work(void)
{
	WORK(1);
}
#else
static volatile long finished;

static NOINLINE void finish_round(void)
{
	finished = finished + 1;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void start_idlers(long count)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	while (count--)
		MUST(pthread_create(&(pthread_t){ 0 }, &small, idle, NULL) == 0);
}

static void measure_stalls(void)
{
	double longest = 0, last = seconds();

	puts("ready");
	fflush(stdout);
	while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) <= 0) {
		WORK(100);
		finish_round();

		const double now = seconds();

		longest = now - last > longest ? now - last : longest;
		last = now;
	}
	printf("stalled for %f s\n", longest);
}

int main(int argc, char **argv)
{
	static void (*functions[MOST_LIBRARIES])(void);
	const long libraries = argument(argc, argv, 1, 0), rounds = argument(argc, argv, 3, 0);
	const double began = seconds();

	for (long i = 0; i < libraries; i++) {
		char path[32];

		snprintf(path, sizeof path, "./%ld.so", i + 1);
		MUST((functions[i] = dlsym(dlopen(path, RTLD_NOW), "small_work")));
	}
	if (rounds)
		printf("loaded in %f s\n", seconds() - began);
	start_idlers(argument(argc, argv, 2, 0));
	for (long round = 0; round < rounds; round++, finish_round())
		for (long i = 0; i < libraries; i++)
			functions[i]();
	if (!rounds)
		measure_stalls();
	return 0;
}
#endif
