/* Condition variables, barriers and semaphores. */
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

/* glibc has no call that tells which clock a condition variable was given, and the bit that does
 * moves between releases. So we see where this one puts it. */
static clockid_t condition_clock(const pthread_cond_t *condition)
{
	pthread_cond_t usual, monotonic;
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_cond_init(&usual, &attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&monotonic, &attributes);
	for (size_t i = 0; i < sizeof usual.__size; i++)
		if (__atomic_load_n(&condition->__size[i], __ATOMIC_RELAXED) &
		    (usual.__size[i] ^ monotonic.__size[i]))
			return CLOCK_MONOTONIC;
	return CLOCK_REALTIME;
}

WRAP_WAIT(int, pthread_cond_wait, (pthread_cond_t * object, pthread_mutex_t *mutex),
	  (object, mutex), address_key(object), address_key(mutex))
WRAP_TIMED(pthread_cond_timedwait, (pthread_cond_t * object, pthread_mutex_t *mutex, DEADLINE),
	   (object, mutex, deadline), condition_clock(object), result == ETIMEDOUT,
	   address_key(mutex))
WRAP_TIMED(pthread_cond_clockwait,
	   (pthread_cond_t * object, pthread_mutex_t *mutex, clockid_t clock, DEADLINE),
	   (object, mutex, clock, deadline), clock, result == ETIMEDOUT, address_key(mutex))
WRAP_WAKE(pthread_cond_signal, (pthread_cond_t * object), (object), address_key(object))
WRAP_WAKE(pthread_cond_broadcast, (pthread_cond_t * object), (object), address_key(object))

WRAP_WAIT(int, cnd_wait, (cnd_t * object, mtx_t *mutex), (object, mutex), address_key(object),
	  address_key(mutex))
WRAP_TIMED(cnd_timedwait, (cnd_t * object, mtx_t *mutex, DEADLINE), (object, mutex, deadline),
	   CLOCK_REALTIME, result == thrd_timedout, address_key(mutex))
WRAP_WAKE(cnd_signal, (cnd_t * object), (object), address_key(object))
WRAP_WAKE(cnd_broadcast, (cnd_t * object), (object), address_key(object))

WRAP_WAIT(int, pthread_barrier_wait, (pthread_barrier_t * object), (object), address_key(object),
	  address_key(object))

WRAP_WAIT(int, sem_wait, (sem_t * object), (object), address_key(object), 0)
WRAP_TIMED(sem_timedwait, (sem_t * object, DEADLINE), (object, deadline), CLOCK_REALTIME,
	   result < 0 && errno == ETIMEDOUT, 0)
WRAP_TIMED(sem_clockwait, (sem_t * object, clockid_t clock, DEADLINE), (object, clock, deadline),
	   clock, result < 0 && errno == ETIMEDOUT, 0)
WRAP_WAKE(sem_post, (sem_t * object), (object), address_key(object))
