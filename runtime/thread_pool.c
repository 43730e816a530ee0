#include "runtime/thread_pool.h"

#include "runtime/clock/steps.h"
#include "runtime/clock/waits.h"
#include "runtime/signal/enrol.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/lock.h"
#include "runtime/signal/sampler.h"

#include <sys/mman.h>

/* A signal stack of our own keeps small stacks from overflowing. It is roomy
 * because the program's handlers may land on it too. */
enum { GUARD_PAGE = COZ_LARGEST_PAGE, SIGNAL_STACK = 512 * 1024 };

static struct lock pool_lock;
static struct thread *free_threads;
static _Atomic size_t threads_made;

static struct coz_thread *claim_slot(void)
{
	struct coz_shared *shared = runtime.shared;
	const uint32_t owner = runtime.slot + 1;

	for (uint32_t i = 0; i < COZ_MAX_THREADS; i++) {
		uint32_t nobody = 0;

		if (LOAD(shared->thread_owners[i]) == 0 &&
		    atomic_compare_exchange_strong(&shared->thread_owners[i], &nobody, owner)) {
			raise_limit(&shared->thread_limit, i + 1);
			return &shared->threads[i];
		}
	}
	trouble(COZ_TROUBLE_THREADS);
	return NULL;
}

static struct thread *allocate(void)
{
	const size_t size = GUARD_PAGE + SIGNAL_STACK + sizeof(struct thread);
	const long address =
		SYSCALL(mmap, 0, size, PROT_NONE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	/* After mlockall it would be filled in as soon as it is writable. */
	if (address >= 0)
		SYSCALL(munlock, address, size);
	if (address < 0 || SYSCALL(mprotect, address + GUARD_PAGE, size - GUARD_PAGE,
				   PROT_READ | PROT_WRITE) != 0) {
		trouble(COZ_TROUBLE_THREADS);
		return NULL;
	}

	struct thread *thread = (struct thread *)(address + GUARD_PAGE + SIGNAL_STACK);

	thread->signal_stack =
		(stack_t){ .ss_sp = (void *)(address + GUARD_PAGE), .ss_size = SIGNAL_STACK };
	thread->sampler.timer = -1;
	thread->next = runtime.threads;
	runtime.threads = thread;
	threads_made++;
	return thread;
}

struct thread *thread_reserve(void)
{
	if (!runtime.shared || !controller_lives())
		return NULL;
	lock_take(&pool_lock);

	struct thread *thread = free_threads;

	if (thread)
		free_threads = thread->next_free;
	else
		thread = allocate();
	lock_drop(&pool_lock);
	if (thread && !thread->slot && !(thread->slot = claim_slot())) {
		thread_release(thread);
		return NULL;
	}
	return thread;
}

void thread_release(struct thread *thread)
{
	lock_take(&pool_lock);
	thread->next_free = free_threads;
	free_threads = thread;
	lock_drop(&pool_lock);
}

static void begin_self(struct thread *thread, uintptr_t site, bool has_run)
{
	guard_take(thread);
	enrol_clocks(thread, (int)SYSCALL(gettid, 0), has_run);
	step_begin(thread, site);
	enrol_self(thread);
	sampler_start(thread);
	if (!has_run && thread->parent)
		delay_excuse_child(thread, thread->parent, thread->spawned);
	delay_enter(thread);
	guard_drop(thread);
}

void thread_begin_new(struct thread *thread, uintptr_t site)
{
	thread->origin = site;
	begin_self(thread, site, false);
}

struct thread *thread_begin_late(void)
{
	struct thread *thread = thread_reserve();

	if (!thread)
		return NULL;
	thread->account.paid = LOAD(runtime.shared->delay);
	thread->believed_blocked = 0;
	thread->stack_size = 0;
	thread->origin = SYSCALL(gettid, 0) == runtime.pid ? COZ_ORIGIN_MAIN : COZ_ORIGIN_UNKNOWN;
	begin_self(thread, SITE_UNKNOWN, true);
	return thread;
}

bool thread_pool_is_busy(void)
{
	return pool_lock.is_taken;
}

size_t thread_pool_size(void)
{
	return threads_made;
}

void threads_rejoin(void)
{
	/* Threads keep the lanes that they had. */
	raise_limit(&runtime.shared->thread_limit, COZ_LANES);
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		const int tid = LOAD(thread->tid);

		sampler_stop(thread);
		thread->slot = claim_slot() ?: thread->slot;
		thread->account.paid = 0;
		steps_forget(thread);
		if (tid && SYSCALL(tgkill, runtime.pid, tid, 0) == 0) {
			enrol_clocks(thread, tid, true);
			sampler_start(thread);
		} else if (tid && atomic_exchange(&thread->tid, 0)) {
			thread_release(thread);
		}
	}
}

void thread_finish(struct thread *thread)
{
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t stack = { 0 };

	wait_wake(thread, SITE_OF_THREAD_END, 0);
	host_set_thread(NULL);
	sampler_stop(thread);
	thread->slot->tid = thread->tid = 0;
	if (SYSCALL(sigaltstack, &none, &stack) != 0)
		return; /* still running on it */
	if (!(stack.ss_flags & SS_DISABLE) && stack.ss_sp != thread->signal_stack.ss_sp)
		SYSCALL(sigaltstack, &stack, 0);
	thread_release(thread);
}

void threads_restart(struct thread *survivor)
{
	pool_lock = (struct lock){ 0 };
	free_threads = NULL;
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		thread->slot = NULL;
		thread->tid = 0;
		thread->sampler.timer = -1;
		if (thread != survivor) {
			thread->next_free = free_threads;
			free_threads = thread;
		}
	}
	host_set_thread(NULL);
	if (!survivor || !runtime.shared || !controller_lives() || !(survivor->slot = claim_slot()))
		return;
	guard_take(survivor);
	survivor->account.paid += survivor->spawn_cost;
	survivor->spawn_cost = 0;
	survivor->origin = COZ_ORIGIN_FORK;
	enrol_clocks(survivor, runtime.pid, false);
	steps_in_forked_child(survivor);
	enrol_lane(survivor);
	host_set_thread(survivor);
	sampler_start(survivor);
	guard_drop(survivor);
}
