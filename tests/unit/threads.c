#include "tests/unit/suites.h"

#include "lib/base/clock.h"
#include "lib/control/threads.h"

#include <sys/mman.h>

TEST(time_between_two_runs_counts_for_neither)
{
	struct coz_shared *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	static struct coz_plan plan;
	const struct segment segment = { .shared = shared, .plan = &plan };
	struct process process = { 0 };
	struct processes processes = { .segment = &segment, .by_slot = { &process } };
	struct threads threads = { .processes = &processes };
	struct coz_thread *slot = &shared->threads[0];

	shared->thread_limit = 1;
	shared->thread_owners[0] = 1;
	slot->tid = 7;
	slot->ran = 300 * MILLISECOND;
	slot->preempted = 600 * MILLISECOND;
	threads_restart(&threads, SECOND);
	slot->ran += 40 * MILLISECOND;
	slot->preempted += 10 * MILLISECOND;
	threads_update(&threads, SECOND + 80 * MILLISECOND, false, true);
	ck_assert_uint_eq(threads.active, 50 * MILLISECOND);
	ck_assert_uint_eq(threads.preempted, 10 * MILLISECOND);
	ck_assert_uint_eq(threads.by_slot.items[0].blocked, 30 * MILLISECOND);
	free(threads.by_slot.items);
	munmap(shared, sizeof *shared);
}
