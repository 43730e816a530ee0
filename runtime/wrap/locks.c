/* Mutexes, read-write locks and spin locks. */
#include "runtime/signal/stage.h"
#include "runtime/signal/unwind.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

/* A thread that locks this often cannot afford a look at the clock each time. */
static inline bool is_hurried(void)
{
	return haste.limit && LOAD(*haste.delay) < haste.limit;
}

static inline bool has_waiters(const pthread_mutex_t *mutex)
{
	return (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) > 1;
}

/* `owner` is where glibc keeps the holder's id. Readers have none. */
static void finish_locking(struct wait *wait, const void *lock, const int *owner)
{
	wait_finish(wait, WAIT_WOKEN, address_key(lock));
	if (wait->blocked)
		stage_note_contention(owner, wait->site, wait->blocked);
}

/* Apart, so that the quick way saves no registers. The compiler jumps here, so the caller is the
 * program. */
static __attribute__((noinline)) int lock_slowly(pthread_mutex_t *mutex)
{
	struct wait wait = WAIT_BEGIN(0);
	const int result = REAL(pthread_mutex_lock)(mutex);

	finish_locking(&wait, mutex, &mutex->__data.__owner);
	return result;
}

static __attribute__((noinline)) int unlock_slowly(pthread_mutex_t *mutex)
{
	WAKE(address_key(mutex));
	return REAL(pthread_mutex_unlock)(mutex);
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	__typeof__(&pthread_mutex_lock) const real = REAL_IF_FOUND(pthread_mutex_lock);

	return is_hurried() && __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 0 &&
			       real ?
		       real(mutex) :
		       lock_slowly(mutex);
}

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	__typeof__(&pthread_mutex_unlock) const real = REAL_IF_FOUND(pthread_mutex_unlock);

	return is_hurried() && !has_waiters(mutex) && real ? real(mutex) : unlock_slowly(mutex);
}

/* A JVM parks a thread by this and a wait. A pause at that wait would hold the mutex, and so hold
 * up the thread that unparks it. */
EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
	if (LOAD(foreign_walker) && !is_hurried())
		WAKE(0);
	return REAL(pthread_mutex_trylock)(mutex);
}

EXPORT int mtx_unlock(mtx_t *mutex)
{
	if (!is_hurried() || has_waiters((const pthread_mutex_t *)mutex))
		WAKE(address_key(mutex));
	return REAL(mtx_unlock)(mutex);
}

/* `name` takes a lock; `attempt` is its form that returns `busy` at once. */
#define WRAP_LOCK(name, attempt, busy, type, owner)                 \
	EXPORT int name(type lock)                                  \
	{                                                           \
		int result = is_hurried() ? attempt(lock) : (busy); \
                                                                    \
		if (result != (busy))                               \
			return result;                              \
                                                                    \
		struct wait wait = WAIT_BEGIN(0);                   \
                                                                    \
		result = REAL(name)(lock);                          \
		finish_locking(&wait, lock, owner);                 \
		return result;                                      \
	}

WRAP_LOCK(mtx_lock, mtx_trylock, thrd_busy, mtx_t *, &((pthread_mutex_t *)lock)->__data.__owner)
WRAP_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, EBUSY, pthread_rwlock_t *,
	  &lock->__data.__cur_writer)
WRAP_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, EBUSY, pthread_rwlock_t *,
	  &lock->__data.__cur_writer)

EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	if (!is_hurried())
		WAKE(address_key(lock));
	return REAL(pthread_rwlock_unlock)(lock);
}

/* A spinning waiter pays as it is sampled, so only the holder needs a wrapper. */
EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	if (!is_hurried())
		WAKE(0);
	return REAL(pthread_spin_unlock)(lock);
}

WRAP_TIMED(pthread_mutex_timedlock, (pthread_mutex_t * object, DEADLINE), (object, deadline),
	   CLOCK_REALTIME, result == ETIMEDOUT, 0)
WRAP_TIMED(pthread_mutex_clocklock, (pthread_mutex_t * object, clockid_t clock, DEADLINE),
	   (object, clock, deadline), clock, result == ETIMEDOUT, 0)
WRAP_TIMED(mtx_timedlock, (mtx_t * object, DEADLINE), (object, deadline), CLOCK_REALTIME,
	   result == thrd_timedout, 0)
WRAP_TIMED(pthread_rwlock_timedrdlock, (pthread_rwlock_t * object, DEADLINE), (object, deadline),
	   CLOCK_REALTIME, result == ETIMEDOUT, 0)
WRAP_TIMED(pthread_rwlock_timedwrlock, (pthread_rwlock_t * object, DEADLINE), (object, deadline),
	   CLOCK_REALTIME, result == ETIMEDOUT, 0)
WRAP_TIMED(pthread_rwlock_clockrdlock, (pthread_rwlock_t * object, clockid_t clock, DEADLINE),
	   (object, clock, deadline), clock, result == ETIMEDOUT, 0)
WRAP_TIMED(pthread_rwlock_clockwrlock, (pthread_rwlock_t * object, clockid_t clock, DEADLINE),
	   (object, clock, deadline), clock, result == ETIMEDOUT, 0)
