/* Each program here does something that has broken profilers, and checks itself.
 * It makes 400 rounds, over all of its processes. */
#ifndef HAZARD_H
#define HAZARD_H

#include "../target.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static volatile long finished;

static NOINLINE void finish_round(void)
{
	finished = finished + 1;
}

/* Half a millisecond each. */
static inline void make_rounds(int count)
{
	while (count--) {
		WORK(500); /* works */
		finish_round();
	}
}

/* musl has no function for it. */
static inline void close_from(int first)
{
	MUST(syscall(SYS_close_range, first, ~0U, 0) == 0);
}

static inline int succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && status == 0;
}

#endif
