#include "lib/control/latencies.h"

#include "lib/base/clock.h"

#include <sys/param.h>

/* Sooner than this, and we would take a core from the program. */
#define SHORTEST_ROUND (4 * MILLISECOND)
/* A writer that has not finished its entry by then is taken to be dead. */
#define LONGEST_STALL (50 * MILLISECOND)

struct latencies *latencies_create(void)
{
	struct latencies *latencies = NEW(struct latencies);

	latencies->pairing = pairing_create();
	return latencies;
}

void latencies_destroy(struct latencies *latencies)
{
	if (latencies)
		pairing_destroy(latencies->pairing);
	free(latencies);
}

void latencies_start_measuring(struct latencies *latencies)
{
	latencies->measured = (struct histogram){ 0 };
	latencies->measured_sum = 0;
}

static void take_in(const struct timing_reader *reader, const struct coz_timed_visit *visit)
{
	const struct timed_counter counter = reader->counters[visit->counter % COZ_MAX_COUNTERS];
	struct latencies *latencies = counter.latencies;
	int64_t latency;

	if (!latencies)
		return;
	latencies->has_keys |= visit->has_key;
	if (!counter.is_end) {
		pairing_begin(latencies->pairing, visit);
	} else if (pairing_end(latencies->pairing, visit, &latency)) {
		latencies->pairs++;
		latencies->measured_sum += (double)latency;
		histogram_add(&latencies->measured, (double)latency);
		if (!reader->is_disturbed)
			histogram_add(&latencies->undisturbed, (double)latency);
	} else {
		latencies->stray_ends++;
	}
}

static uint32_t lanes_in_use(const struct coz_shared *shared)
{
	const uint32_t threads = shared->thread_limit;

	return MIN(MAX(threads, 1), COZ_LANES);
}

void timings_restart(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now)
{
	memset(reader, 0, sizeof *reader);
	reader->drained_at = now;
	for (uint32_t lane = 0; lane < lanes_in_use(shared); lane++)
		reader->tails[lane] = shared->timing_logs[lane].head;
}

bool timings_catch_up(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now)
{
	const uint32_t lanes = lanes_in_use(shared);
	uint32_t most = 0;

	for (uint32_t lane = 0; lane < lanes; lane++) {
		const uint32_t waiting = shared->timing_logs[lane].head - reader->tails[lane];

		most = MAX(most, waiting);
	}

	const uint64_t round = (now - reader->drained_at) * (COZ_TIMINGS / 4) / MAX(most, 1);

	reader->due = most ? now + MAX(round, SHORTEST_ROUND) : NEVER;
	if (most <= COZ_TIMINGS)
		return false;
	/* Each gap is followed by one round that is short enough. */
	reader->due = now + round;
	/* In every lane, or the others' begins would wait for ends that are gone. */
	for (uint32_t lane = 0; lane < lanes; lane++) {
		const uint32_t head = shared->timing_logs[lane].head;

		reader->lost += head - reader->tails[lane];
		reader->tails[lane] = head;
	}
	return true;
}

/* The oldest visit that a lane has left. */
struct front {
	uint32_t lane;
	struct coz_timed_visit visit;
};

/* False if it has none from before `now`. */
static bool read_front(struct timing_reader *reader, const struct coz_shared *shared,
		       struct front *front, uint64_t now)
{
	const struct coz_timing_log *log = &shared->timing_logs[front->lane];
	uint64_t *stalled_since = &reader->stalled_since[front->lane];
	uint32_t *tail = &reader->tails[front->lane];
	const struct coz_timing *entry = &log->entries[*tail % COZ_TIMINGS];

	if (entry->tag == ~*tail) {
		*stalled_since = 0;
		front->visit = entry->visit;
		return front->visit.time < now;
	}
	if (*stalled_since && now - *stalled_since > LONGEST_STALL) {
		*stalled_since = 0;
		++*tail;
	} else if (!*stalled_since && log->head != *tail) {
		*stalled_since = now;
	}
	return false;
}

/* A begin is in its log before its end reads the clock. So none from before `now` is missing. */
void timings_drain(struct timing_reader *reader, const struct coz_shared *shared, uint64_t now)
{
	const uint32_t lanes = lanes_in_use(shared);
	struct front fronts[COZ_LANES];
	uint32_t count = 0;

	for (uint32_t lane = 0; lane < lanes; lane++) {
		fronts[count].lane = lane;
		count += read_front(reader, shared, &fronts[count], now);
	}
	for (uint32_t left = lanes * COZ_TIMINGS; count && left; left--) {
		struct front *first = fronts;

		for (struct front *front = fronts + 1; front < fronts + count; front++)
			first = front->visit.time < first->visit.time ? front : first;
		take_in(reader, &first->visit);
		reader->read++;
		reader->tails[first->lane]++;
		if (!read_front(reader, shared, first, now))
			*first = fronts[--count];
	}
	reader->drained_at = now;
}
