/* What a counter has counted, and how far to trust it. */
#ifndef COZ_READING_H
#define COZ_READING_H

#include "lib/track/events.h"

/* The first three are as the kernel gives them. The times are the thread's CPU time. */
struct reading {
	uint64_t value, enabled, running;
	uint64_t missed; /* at most this much went by with no counter at all */
};

/* Zeroes if there is no such counter. */
struct reading reading_take(int counter);
struct reading reading_sum(struct reading a, struct reading b);
/* Of counters for different cores, each of which was enabled all along. */
struct reading reading_across_cores(struct reading a, struct reading b);
struct reading reading_since(struct reading now, struct reading before);
/* The same, but partial. */
struct reading reading_in_doubt(struct reading reading);

/* False if the thread ran, but was never counted. */
bool reading_is_known(struct reading reading);
bool reading_is_scaled(struct reading reading);
bool reading_is_partial(struct reading reading);
/* The value, scaled up if the counter had to share the hardware. */
uint64_t reading_estimate(struct reading reading);

/* What a new thread did before its counter was opened, as far as /proc tells. A busy thread goes on
 * while /proc is read, so there is a range. */
struct head_start {
	struct reading least;
	uint64_t most;
};

struct head_start head_start_take(const struct event *event, pid_t tid, int counter, uint64_t age);
/* Closes the range by a second look, which is exact if the thread has come to rest. */
void head_start_settle(struct head_start *start, const struct event *event, pid_t tid, int counter);

#endif
