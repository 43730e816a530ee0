/* Starting threads, and waiting for them to end. */
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ?: &defaults, &size);
	return size;
}

static struct thread *prepare(const pthread_attr_t *attributes, void *(*start)(void *),
			      void *argument)
{
	process_start(); /* a library's constructor may run before ours */

	struct thread *parent = this_thread;
	struct thread *child = thread_reserve();

	if (!child)
		return NULL;
	child->parent = runtime.plan->debugged ? current_thread() : NULL;
	child->spawned = parent ? parent->wall_mark : 0;
	child->host.start = start;
	child->host.argument = argument;
	child->account.paid = parent ? parent->account.paid : LOAD(runtime.shared->delay);
	child->believed_blocked = parent ? parent->believed_blocked : 0;
	child->stack_size = stack_size_of(attributes) / 2; /* its TLS takes some */
	return child;
}

/* Ends in a tail call, so that no frame of ours shows in a backtrace. */
static void *run_thread(void *state)
{
	struct thread *thread = state;

	thread_begin(thread, (uintptr_t)thread->host.start);
	return thread->host.start(thread->host.argument);
}

static int run_c11_thread(void *state)
{
	struct thread *thread = state;

	thread_begin(thread, (uintptr_t)thread->host.start);
	return ((thrd_start_t)(void (*)(void))thread->host.start)(thread->host.argument);
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
			  void *argument)
{
	WAKE(0);

	struct thread *child = prepare(attributes, start, argument);

	if (!child)
		return REAL(pthread_create)(id, attributes, start, argument);

	const int result = REAL(pthread_create)(id, attributes, run_thread, child);

	wait_after_spawn(current_thread(), false);
	if (result != 0)
		thread_release(child);
	return result;
}

EXPORT int thrd_create(thrd_t *id, thrd_start_t start, void *argument)
{
	WAKE(0);

	struct thread *child = prepare(NULL, (void *(*)(void *))(void (*)(void))start, argument);

	if (!child)
		return REAL(thrd_create)(id, start, argument);

	const int result = REAL(thrd_create)(id, run_c11_thread, child);

	wait_after_spawn(current_thread(), false);
	if (result != thrd_success)
		thread_release(child);
	return result;
}

WRAP_WAIT(int, pthread_join, (pthread_t id, void **value), (id, value), 0, 0)
WRAP_WAIT(int, thrd_join, (thrd_t id, int *value), (id, value), 0, 0)
WRAP_TIMED(pthread_timedjoin_np, (pthread_t object, void **value, DEADLINE),
	   (object, value, deadline), CLOCK_REALTIME, result == ETIMEDOUT, 0)
WRAP_TIMED(pthread_clockjoin_np, (pthread_t object, void **value, clockid_t clock, DEADLINE),
	   (object, value, clock, deadline), clock, result == ETIMEDOUT, 0)
