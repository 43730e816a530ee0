#include "runtime/signal/timing.h"

static void log_timing(uint64_t lane, uint32_t counter, const uint64_t *key, uint64_t now,
		       uint64_t paid)
{
	struct coz_timing_log *log = &runtime.shared->timing_logs[lane];
	/* A goroutine may end a request on another thread. */
	const struct thread *thread = runtime.host == COZ_HOST_GO ? NULL : this_thread;
	const uint32_t at = log->head++;
	struct coz_timing *entry = &log->entries[at % COZ_TIMINGS];

	atomic_thread_fence(memory_order_release); /* its reader tells a lap by the head */
	entry->visit = (struct coz_timed_visit){
		.time = now,
		.virtual_time = now - paid,
		.key = key ? *key : 0,
		.counter = counter,
		.thread = thread ? slot_number(thread) : COZ_MAX_THREADS,
		.has_key = key != NULL,
	};
	atomic_store_explicit(&entry->tag, ~at, memory_order_release);
}

void timing_note(struct coz_counter *counter, const uint64_t *key, uint64_t now, uint64_t paid)
{
	const uint64_t index =
		((uintptr_t)counter - (uintptr_t)runtime.shared->counters) / sizeof *counter;

	/* A macro that found no room has a counter outside the segment. */
	if (index < COZ_LANES * COZ_MAX_COUNTERS)
		log_timing(index / COZ_MAX_COUNTERS, index % COZ_MAX_COUNTERS, key, now, paid);
	counter->times += ((now - paid) << 8) + 1;
	counter->visits++;
}

void timing_note_now(struct coz_counter *counter, const uint64_t *key)
{
	if (runtime.shared)
		timing_note(counter, key, wall_time(), LOAD(runtime.shared->delay));
}
