#include "runtime/signal/stage.h"

#include "runtime/clock/steps.h"
#include "runtime/signal/modules.h"

/* The locks that threads have waited for the longest. A race here only mislabels a sample. */
static struct contended_lock {
	_Atomic(const int *) owner;
	_Atomic uintptr_t site;
	_Atomic uint64_t waited;
} contended_locks[4];

enum { CONTENDED_LOCKS = sizeof contended_locks / sizeof *contended_locks };

/* A lock that was waited for less than this in all is not worth a stage. */
#define LEAST_CONTENTION MILLISECONDS(5)

/* A newcomer wears the least entry down before it takes its place, so the most contended stay. */
void stage_note_contention(const int *owner, uintptr_t site, uint64_t waited)
{
	struct contended_lock *least = contended_locks;

	for (struct contended_lock *lock = least; lock < contended_locks + CONTENDED_LOCKS;
	     lock++) {
		if (LOAD(lock->owner) == owner) {
			GROW(lock->waited, waited);
			return;
		}
		if (LOAD(lock->waited) < LOAD(least->waited))
			least = lock;
	}
	if (LOAD(least->waited) > waited) {
		STORE(least->waited, excess(LOAD(least->waited), waited));
		return;
	}
	STORE(least->owner, owner);
	STORE(least->site, site);
	STORE(least->waited, waited);
}

/* The lock may have been unmapped, so the kernel reads it: this call only compares. */
static bool is_held_by(const struct contended_lock *lock, int tid)
{
	static int nowhere;

	return LOAD(lock->waited) >= LEAST_CONTENTION &&
	       SYSCALL(futex, LOAD(lock->owner), FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &nowhere, tid) ==
		       0;
}

/* A call and the step after it get places of their own, both just past the call's start. */
static coz_place place_of_site(uintptr_t site)
{
	const uintptr_t address = site_address(site) - site_is_in_call(site);

	/* A trampoline is in no module, but lies at the same offset in every process. */
	return module_place(address) ?: coz_place_make(0, address % SMALLEST_PAGE);
}

coz_place stage_origin(const struct thread *thread)
{
	return module_place(thread->origin) ?:
					      coz_place_make(runtime.modules[0].module,
							     smaller(thread->origin, COZ_ORIGIN_UNKNOWN));
}

static uint32_t kind_of(const struct thread *thread)
{
	const uint64_t told = LOAD(thread->slot->kind);

	if (told >> 32 == (uint32_t)LOAD(thread->tid))
		return (uint32_t)told;

	const uint64_t key =
		coz_origin_key(stage_origin(thread), runtime.modules[0].module, runtime.is_load);
	const uint64_t entry = LOAD(runtime.plan->kinds_by_origin[coz_origin_slot(key)]);

	return (entry ^ key) < COZ_THREAD_KINDS ? entry ^ key : 0;
}

struct coz_stage stage_of(const struct thread *thread, enum coz_sample_kind kind)
{
	struct coz_stage stage = { kind_of(thread), kind, 0 };

	if (kind != COZ_SAMPLE_RUNNING || runtime.is_load)
		return stage;
	for (const struct contended_lock *lock = contended_locks;
	     lock < contended_locks + CONTENDED_LOCKS; lock++)
		if (is_held_by(lock, LOAD(thread->tid)))
			return (struct coz_stage){ stage.thread_kind, COZ_SAMPLE_HOLDING,
						   place_of_site(LOAD(lock->site)) };
	/* A hurried thread passes most of its steps unseen. */
	if (!thread->hurried)
		stage.step = place_of_site(thread->step->site) |
			     (step_is_rare(thread) ? COZ_RARE_STEP : 0);
	return stage;
}
