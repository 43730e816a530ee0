/* Reads the runtime's logs of timed visits, and turns them into each point's latencies. */
#ifndef COZ_LATENCIES_H
#define COZ_LATENCIES_H

#include "lib/control/pairing.h"
#include "lib/profile/histogram.h"

/* One latency point's, in this run. */
struct latencies {
	struct pairing *pairing;
	struct histogram undisturbed; /* of the requests that no trial touched */
	uint64_t pairs, stray_ends;
	bool has_keys;
	/* Since the experiment began to measure. */
	struct histogram measured;
	double measured_sum;
};

struct latencies *latencies_create(void);
/* It may be NULL. */
void latencies_destroy(struct latencies *latencies);
void latencies_start_measuring(struct latencies *latencies);

/* Starts zeroed. */
struct timing_reader {
	struct timed_counter {
		struct latencies *latencies; /* NULL if its visits are of no interest */
		bool is_end;
	} counters[COZ_MAX_COUNTERS];
	uint32_t tails[COZ_LANES];
	uint64_t stalled_since[COZ_LANES]; /* at an entry that is not finished; or 0 */
	uint64_t read, lost;
	uint64_t drained_at, due; /* by the second, a log may be half full */
	bool is_disturbed;	  /* a trial is under way, or has left its mark on the queues */
};

/* Passes over all that is in the logs, and forgets the counters. */
void timings_restart(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now);
/* Skips what a full log has overwritten. Returns whether there was any. */
bool timings_catch_up(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now);
/* Pairs the visits from before `now`. */
void timings_drain(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now);

#endif
