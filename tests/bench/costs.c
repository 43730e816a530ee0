/* costs MODE ROUNDS [WORKERS]: does one kind of work, and prints when main() began, the nanoseconds
 * for a round, and the resident kilobytes. The macro is for Coz, which cannot do without. */
#include "../targets/target.h"

#include <coz.h>
#include <sys/wait.h>

enum { BATCH = 1000 };

static long rounds, workers;
static pthread_barrier_t all_done;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

NOINLINE void finish_round(void)
{
	COZ_PROGRESS; /* point */
}

static void *compute(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		WORK(100);
		finish_round();
	}
	return unused;
}

/* One burst for each line of input. */
static void compute_on_demand(void)
{
	while (getchar() == '\n') {
		const double began = now();

		compute(NULL);
		printf("burst %.0f\n", now() - began);
		fflush(stdout);
	}
}

static void *lock(void *unused)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	for (long i = 0; i < rounds; i++) {
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		if (i % BATCH == 0)
			finish_round();
	}
	return unused;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void *create(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		pthread_join(spawn(do_nothing, NULL), NULL);
		finish_round();
	}
	return unused;
}

/* Samples, locks and visits, with nothing shared. */
static void *mix(void *unused)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	for (long i = 0; i < rounds / workers; i++) {
		pthread_mutex_lock(&mutex);
		WORK(10);
		pthread_mutex_unlock(&mutex);
		finish_round();
	}
	return unused;
}

static void *mix_and_stay(void *unused)
{
	mix(NULL);
	pthread_barrier_wait(&all_done);
	pause();
	return unused;
}

static void in_threads(void)
{
	pthread_barrier_init(&all_done, NULL, workers + 1);
	for (long i = 0; i < workers; i++)
		spawn(mix_and_stay, NULL);
	pthread_barrier_wait(&all_done);
}

static void in_processes(void)
{
	for (long i = 0; i < workers; i++)
		if (fork() == 0)
			_exit(mix(NULL) != NULL);
	while (wait(NULL) > 0)
		continue;
}

static long resident_kilobytes(void)
{
	FILE *totals = fopen("/proc/self/smaps_rollup", "r");
	char line[256];

	while (totals && fgets(line, sizeof line, totals))
		if (strncmp(line, "Rss:", 4) == 0)
			return strtol(line + 4, NULL, 10);
	return 0;
}

int main(int argc, char **argv)
{
	const double began = now();
	const char *mode = argc > 1 ? argv[1] : "";

	rounds = argument(argc, argv, 2, 1);
	workers = argument(argc, argv, 3, 1);
	/* With one thread, glibc leaves the atomic operations out of a lock. */
	if (strcmp(mode, "lock") == 0)
		pthread_join(spawn(lock, NULL), NULL);
	else if (strcmp(mode, "lock-alone") == 0)
		lock(NULL);
	else if (strcmp(mode, "create") == 0)
		create(NULL);
	else if (strcmp(mode, "bursts") == 0)
		compute_on_demand();
	else if (strcmp(mode, "threads") == 0)
		in_threads();
	else if (strcmp(mode, "processes") == 0)
		in_processes();
	else
		compute(NULL);
	printf("began %.0f ns %.3f kilobytes %ld\n", began, (now() - began) / (double)rounds,
	       resident_kilobytes());
	return 0;
}
