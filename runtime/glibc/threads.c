#include "runtime/glibc/threads.h"

#include "runtime/signal/handler.h"

#include <pthread.h>

static pthread_key_t exit_key;
/* Set once the thread has had state, or has been refused it. */
static THREAD_LOCAL bool considered;

void thread_begin(struct thread *thread, uintptr_t site)
{
	considered = true;
	thread_begin_new(thread, site);
	pthread_setspecific(exit_key, thread);
}

static struct thread *adopt(void)
{
	considered = true;
	return thread_begin_late();
}

/* Thousands of threads that hardly run would each cost a signal stack. */
static bool is_worth_adopting(void)
{
	enum { WITHOUT_QUESTION = 24 };
	static THREAD_LOCAL uint64_t cpu_at_first;

	if (!runtime.is_attached || thread_pool_size() < WITHOUT_QUESTION)
		return true;

	const uint64_t cpu = kernel_clock(CLOCK_THREAD_CPUTIME_ID);

	cpu_at_first = cpu_at_first ?: cpu;
	return cpu - cpu_at_first > MILLISECONDS(2);
}

struct thread *thread_adopt(void)
{
	if (considered || !runtime.shared || !controller_lives() || !is_worth_adopting())
		return NULL;

	/* A tracer may have adopted it just now. */
	struct thread *thread = considered ? this_thread : adopt();

	if (thread)
		pthread_setspecific(exit_key, thread);
	return thread;
}

enum coz_outcome thread_adopt_anywhere(int blocks_signal)
{
	enum { KEYS_WITHOUT_MALLOC = 32 };

	if (considered || !runtime.is_attached)
		return COZ_DONE;
	if (thread_pool_is_busy())
		return COZ_BUSY;

	struct thread *thread = adopt();

	if (!thread)
		return COZ_NO_ROOM;
	if (blocks_signal >= 0)
		thread->believed_blocked = blocks_signal ? signals_kept_open() : 0;
	if (exit_key < KEYS_WITHOUT_MALLOC)
		pthread_setspecific(exit_key, thread);
	return COZ_DONE;
}

static void thread_end(void *state)
{
	struct thread *thread = state;

	/* A child that was cloned without fork() has a copy of state that is not its own. */
	if (thread != this_thread || runtime.is_confined || SYSCALL(gettid, 0) != LOAD(thread->tid))
		return;
	considered = true;
	thread_finish(thread);
}

bool threads_start(void)
{
	static bool has_key;

	return has_key = has_key || pthread_key_create(&exit_key, thread_end) == 0;
}

void threads_in_forked_child(void)
{
	considered = this_thread;
	threads_restart(this_thread);
}
