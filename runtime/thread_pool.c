#include "runtime/thread_pool.h"

#include "runtime/real.h"
#include "runtime/signal/sampler.h"
#include "runtime/signal/steps.h"
#include "runtime/signal/waits.h"

#include <pthread.h>
#include <sys/mman.h>

/* A signal stack of our own keeps small stacks from overflowing. It is roomy
 * because the program's handlers may land on it too. */
enum { GUARD_PAGE = 4096, SIGNAL_STACK = 128 * 1024 };

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *all_threads, *free_threads;
static pthread_key_t exit_key;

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
	const long address = SYSCALL(
		mmap, 0, GUARD_PAGE + SIGNAL_STACK + sizeof(struct thread), PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (address < 0) {
		trouble(COZ_TROUBLE_THREADS);
		return NULL;
	}

	struct thread *thread = (struct thread *)(address + GUARD_PAGE + SIGNAL_STACK);

	SYSCALL(mprotect, address, GUARD_PAGE, PROT_NONE);
	thread->signal_stack =
		(stack_t){ .ss_sp = (void *)(address + GUARD_PAGE), .ss_size = SIGNAL_STACK };
	thread->next = all_threads;
	all_threads = thread;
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

static void start_clocks(struct thread *thread)
{
	struct coz_thread *slot = thread->slot;

	STORE(slot->samples, 0);
	STORE(slot->ran, 0);
	STORE(slot->paused, 0);
	STORE(slot->blocked, 0);
	STORE(slot->idle, 0);
	STORE(slot->slept, 0);
	STORE(slot->sleep_began, 0);
	slot->tid = (int32_t)SYSCALL(gettid, 0);
	lane_offset =
		(slot - runtime.shared->threads) % COZ_LANES * sizeof runtime.shared->counters[0];
	delay_start(thread, thread->share);
}

static void unblock_signal(struct thread *thread)
{
	const uint64_t ours = runtime.signals;
	uint64_t before = 0;
	stack_t stack = { 0 };

	SYSCALL(sigaltstack, &thread->signal_stack, &stack);
	if (!(stack.ss_flags & SS_DISABLE))
		SYSCALL(sigaltstack, &stack, 0);
	SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &ours, &before, sizeof ours);
	thread->believed_blocked |= before & ours;
}

void thread_begin(struct thread *thread, uintptr_t site)
{
	considered = true;
	guard_take(thread);
	thread->stack_top = (uintptr_t)__builtin_frame_address(0) | (GUARD_PAGE - 1);
	start_clocks(thread);
	step_begin(thread, site);
	unblock_signal(thread);
	pthread_setspecific(exit_key, thread);
	this_thread = thread;
	sampler_start(thread);
	delay_forecast(thread);
	guard_drop(thread);
}

struct thread *thread_adopt(void)
{
	if (considered || !runtime.shared)
		return NULL;
	considered = true;

	struct thread *thread = thread_reserve();

	if (thread) {
		thread->share = LOAD(runtime.shared->delay);
		thread->believed_blocked = 0;
		thread->stack_size = 0;
		thread_begin(thread, 1);
		thread->cpu_mark = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
		thread->sampler.cpu_at_timer = thread->cpu_mark;
	}
	return thread;
}

static void thread_end(void *state)
{
	struct thread *thread = state;
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t stack = { 0 };

	/* A child that was cloned without fork() has a copy of state that is not its own. */
	if (thread != this_thread || SYSCALL(gettid, 0) != LOAD(thread->slot->tid))
		return;
	wait_wake(thread, 2, 0);
	this_thread = NULL;
	sampler_stop(thread);
	thread->slot->tid = 0;
	if (SYSCALL(sigaltstack, &none, &stack) != 0)
		return; /* still running on it */
	if (!(stack.ss_flags & SS_DISABLE) && stack.ss_sp != thread->signal_stack.ss_sp)
		SYSCALL(sigaltstack, &stack, 0);
	thread_release(thread);
}

bool threads_start(void)
{
	return pthread_key_create(&exit_key, thread_end) == 0;
}

void threads_restart(void)
{
	struct thread *survivor = this_thread;

	pool_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	free_threads = NULL;
	for (struct thread *thread = all_threads; thread; thread = thread->next) {
		thread->slot = NULL;
		if (thread != survivor) {
			thread->next_free = free_threads;
			free_threads = thread;
		}
	}
	this_thread = NULL;
	if (!survivor || !runtime.shared || !(survivor->slot = claim_slot()))
		return;
	guard_take(survivor);
	steps_forget(survivor);
	start_clocks(survivor);
	this_thread = survivor;
	sampler_start(survivor);
	guard_drop(survivor);
}
