/* What the test programs share. */
#ifndef TARGET_H
#define TARGET_H

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Roughly `us` microseconds of computation, all on the line that names it. A round of a whole
 * millisecond can keep in step with the samples, so avoid one where its lines are compared. */
#define WORK(us)                                                            \
	for (uint64_t left_ = (uint64_t)(us)*800, x_ = 1; left_; left_--) { \
		x_ = x_ * 6364136223846793005u + 1;                         \
		__asm__ volatile("" : "+r"(x_));                            \
	}

#define NOINLINE __attribute__((noinline))

#define MUST(ok)                                                                            \
	((ok) ? (void)0 :                                                                   \
		(fprintf(stderr, "%s:%d: not so: %s (errno %d)\n", __FILE__, __LINE__, #ok, \
			 errno),                                                            \
		 _exit(99)))

static inline long argument(int argc, char **argv, int index, long otherwise)
{
	return index < argc ? strtol(argv[index], NULL, 10) : otherwise;
}

static inline pthread_t spawn(void *(*body)(void *), void *input)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, body, input) == 0);
	return thread;
}

#endif
