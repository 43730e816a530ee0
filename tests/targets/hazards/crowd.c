/* Runs 5,000 threads with a limit of 1,024 descriptors, and then opens all of those. */
#include "hazard.h"

#include <sys/resource.h>

enum { THREADS = 5000, FILES = 1024 };

static pthread_barrier_t barrier;

static void *stay(void *unused)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

int main(void)
{
	pthread_attr_t small;
	pthread_t thread;
	int opened = 0;

	close_from(3);
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ FILES, FILES }) == 0);
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	for (int i = 0; i < THREADS; i++)
		MUST(pthread_create(&thread, &small, stay, NULL) == 0);
	pthread_barrier_wait(&barrier);
	make_rounds(400);
	while (open("/dev/null", O_RDONLY) >= 0)
		opened++;
	MUST(opened == FILES - 3);
	return 0;
}
