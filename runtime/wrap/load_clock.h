/* A load generator's clocks show virtual time while a latency is measured.
 *
 * One that sends on a schedule would else catch up after each pause, and build a queue that a
 * faster program would not have. The program's own clocks are never changed. */
#ifndef COZ_RUNTIME_LOAD_CLOCK_H
#define COZ_RUNTIME_LOAD_CLOCK_H

#include "runtime/signal/state.h"

static inline bool load_lags(void)
{
	return runtime.is_load && runtime.plan && LOAD(runtime.plan->load_lags);
}

/* Whether that holds for this clock, as it does for all but those of CPU time. */
bool load_clock_lags(clockid_t clock);
/* How far the calling thread's clocks are behind. */
uint64_t load_lag(void);

/* For the kernel: `deadline` itself, or `later`. It may be NULL. */
const struct timespec *load_real_deadline(const struct timespec *deadline, struct timespec *later);

#endif
