#include "runtime/thread_pool.h"

#include "runtime/real.h"
#include "runtime/signal/enrol.h"
#include "runtime/signal/sampler.h"
#include "runtime/signal/steps.h"
#include "runtime/signal/waits.h"

#include <pthread.h>
#include <sys/mman.h>

/* A signal stack of our own keeps small stacks from overflowing. It is roomy
 * because the program's handlers may land on it too. */
enum { GUARD_PAGE = PAGE, SIGNAL_STACK = 512 * 1024 };

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *free_threads;

/* Set once the thread has had state, or has been refused it. */
static THREAD_LOCAL bool considered;

static struct coz_thread *claim_slot(void)
{
	struct coz_shared *shared = runtime.shared;
	const uint32_t owner = runtime.process - shared->processes + 1;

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
	return thread;
}

struct thread *thread_reserve(void)
{
	if (!runtime.shared || !controller_lives())
		return NULL;
	REAL(pthread_mutex_lock)(&pool_lock);

	struct thread *thread = free_threads;

	if (thread)
		free_threads = thread->next_free;
	else
		thread = allocate();
	REAL(pthread_mutex_unlock)(&pool_lock);
	if (thread && !thread->slot && !(thread->slot = claim_slot())) {
		thread_release(thread);
		return NULL;
	}
	return thread;
}

void thread_release(struct thread *thread)
{
	REAL(pthread_mutex_lock)(&pool_lock);
	thread->next_free = free_threads;
	free_threads = thread;
	REAL(pthread_mutex_unlock)(&pool_lock);
}

static void begin_self(struct thread *thread, uintptr_t site, bool has_run)
{
	considered = true;
	guard_take(thread);
	enrol_clocks(thread, (int)SYSCALL(gettid, 0), has_run);
	step_begin(thread, site);
	enrol_self(thread, NULL);
	sampler_start(thread);
	if (!has_run && thread->parent)
		delay_excuse_child(thread, thread->parent, thread->spawned);
	delay_forecast(thread);
	guard_drop(thread);
}

void thread_begin(struct thread *thread, uintptr_t site)
{
	thread->origin = site;
	begin_self(thread, site, false);
}

static struct thread *reserve_for_running(int tid)
{
	struct thread *thread = thread_reserve();

	if (thread) {
		thread->share = LOAD(runtime.shared->delay);
		thread->believed_blocked = 0;
		thread->stack_size = 0;
		thread->origin = tid == runtime.pid ? COZ_ORIGIN_MAIN : COZ_ORIGIN_UNKNOWN;
	}
	return thread;
}

struct thread *thread_adopt(void)
{
	if (considered || !runtime.shared || !controller_lives())
		return NULL;
	considered = true;

	struct thread *thread = enrol_awaited(NULL) ?: this_thread;

	if (!thread && (thread = reserve_for_running((int)SYSCALL(gettid, 0))))
		begin_self(thread, SITE_UNKNOWN, true);
	return thread;
}

void thread_await(int tid)
{
	for (const struct thread *known = runtime.threads; known; known = known->next)
		if (LOAD(known->tid) == tid)
			return;

	struct thread *thread = reserve_for_running(tid);

	if (!thread)
		return;
	enrol_clocks(thread, tid, true);
	thread->is_awaited = true;
	sampler_start(thread);
}

void threads_rejoin(void)
{
	/* Threads keep the lanes that they had. */
	raise_limit(&runtime.shared->thread_limit, COZ_LANES);
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		const int tid = LOAD(thread->tid);

		sampler_stop(thread);
		thread->slot = claim_slot() ?: thread->slot;
		thread->share = 0;
		steps_forget(thread);
		if (tid && SYSCALL(tgkill, runtime.pid, tid, 0) == 0) {
			enrol_clocks(thread, tid, true);
			sampler_start(thread);
		} else if (tid && atomic_exchange(&thread->tid, 0)) {
			thread->is_awaited = false;
			thread_release(thread);
		}
	}
}

static void thread_end(void *state)
{
	struct thread *thread = state;
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t stack = { 0 };

	/* A child that was cloned without fork() has a copy of state that is not its own. */
	if (thread != this_thread || runtime.is_confined || SYSCALL(gettid, 0) != LOAD(thread->tid))
		return;
	considered = true;
	wait_wake(thread, SITE_OF_THREAD_END, 0);
	this_thread = NULL;
	sampler_stop(thread);
	thread->slot->tid = thread->tid = 0;
	if (SYSCALL(sigaltstack, &none, &stack) != 0)
		return; /* still running on it */
	if (!(stack.ss_flags & SS_DISABLE) && stack.ss_sp != thread->signal_stack.ss_sp)
		SYSCALL(sigaltstack, &stack, 0);
	thread_release(thread);
}

bool threads_start(void)
{
	static bool has_key;

	return has_key = has_key || pthread_key_create(&runtime.exit_key, thread_end) == 0;
}

void threads_restart(void)
{
	struct thread *survivor = this_thread;

	pool_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	free_threads = NULL;
	for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
		thread->slot = NULL;
		thread->tid = 0;
		thread->is_awaited = false;
		thread->sampler.timer = -1;
		if (thread != survivor) {
			thread->next_free = free_threads;
			free_threads = thread;
		}
	}
	this_thread = NULL;
	considered = survivor;
	if (!survivor || !runtime.shared || !controller_lives() || !(survivor->slot = claim_slot()))
		return;
	guard_take(survivor);
	survivor->share += survivor->spawn_cost;
	survivor->spawn_cost = 0;
	survivor->origin = COZ_ORIGIN_FORK;
	enrol_clocks(survivor, runtime.pid, false);
	steps_in_forked_child(survivor);
	enrol_lane(survivor);
	this_thread = survivor;
	sampler_start(survivor);
	guard_drop(survivor);
}
