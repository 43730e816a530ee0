/* Mutexes, read-write locks and spin locks. */
#include "runtime/signal/stage.h"
#include "runtime/signal/unwind.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

/* The states of a mutex in glibc. */
enum { UNLOCKED, LOCKED, CONTENDED };

/* A thread that locks this often cannot afford a look at the clock each time. */
static inline bool is_hurried(void)
{
	return haste.limit && LOAD(*haste.delay) < haste.limit;
}

static inline unsigned state_of(const pthread_mutex_t *mutex)
{
	return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
}

static inline bool has_waiters(const pthread_mutex_t *mutex)
{
	return state_of(mutex) > LOCKED;
}

/* Makes its next unlock wake a sleeper. False if it is unlocked. */
static bool mark_contended(pthread_mutex_t *mutex)
{
	return __sync_val_compare_and_swap(&mutex->__data.__lock, LOCKED, CONTENDED) != UNLOCKED;
}

/* `owner` is where glibc keeps the holder's id. Readers have none. */
static void finish_locking(struct wait *wait, const void *lock, const int *owner)
{
	wait_finish(wait, WAIT_WOKEN, address_key(lock));
	if (wait->blocked)
		stage_note_contention(owner, wait->site, wait->blocked);
}

/* Only for the default kind of mutex, and only in glibc: others have other states. */
static bool should_sleep_here(const struct wait *wait, const pthread_mutex_t *mutex,
			      const void *lock_function)
{
	enum { NO_ELISION = 512 };

	return wait->thread && is_pausing() && !LOAD(runtime.plan->is_slowing) &&
	       state_of(mutex) != UNLOCKED &&
	       (mutex->__data.__kind & ~NO_ELISION) == PTHREAD_MUTEX_NORMAL &&
	       real_is_libc(lock_function);
}

/* A sleeper must pay for the time that waking it took before it tries the lock again, and glibc
 * would try at once. The caller must take the lock and mark_contended(), for other sleepers. */
static void sleep_until_unlocked(struct wait *wait, pthread_mutex_t *mutex)
{
	for (const uintptr_t site = wait->site;;) {
		if (mark_contended(mutex))
			SYSCALL(futex, &mutex->__data.__lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
		finish_locking(wait, mutex, &mutex->__data.__owner);
		if (state_of(mutex) == UNLOCKED)
			return;
		*wait = wait_begin(current_thread(), site, 0);
	}
}

/* The result of `lock`, which takes `mutex`. */
#define LOCK_MUTEX(lock, mutex)                                                          \
	({                                                                               \
		pthread_mutex_t *as_posix = (pthread_mutex_t *)(mutex);                  \
		struct wait wait = WAIT_BEGIN(0);                                        \
		const bool sleeps_here = should_sleep_here(&wait, as_posix, REAL(lock)); \
                                                                                         \
		if (sleeps_here)                                                         \
			sleep_until_unlocked(&wait, as_posix);                           \
                                                                                         \
		const int result = REAL(lock)(mutex);                                    \
                                                                                         \
		if (sleeps_here)                                                         \
			mark_contended(as_posix);                                        \
		else                                                                     \
			finish_locking(&wait, as_posix, &as_posix->__data.__owner);      \
		result;                                                                  \
	})

/* Apart, so that the quick way saves no registers. The compiler jumps here, so the caller is the
 * program. */
static __attribute__((noinline)) int lock_slowly(pthread_mutex_t *mutex)
{
	return LOCK_MUTEX(pthread_mutex_lock, mutex);
}

/* Inlined, so that the caller is the program. */
static inline __attribute__((always_inline)) void note_unlock(const pthread_mutex_t *mutex)
{
	struct thread *thread = current_thread();

	/* The sleeper often finds the mutex taken again, and glibc puts it back to sleep unseen. */
	if (thread && state_of(mutex) == CONTENDED)
		this_core()->handoffs++;
	wait_wake(thread, CALL_SITE(thread), address_key(mutex));
}

static __attribute__((noinline)) int unlock_slowly(pthread_mutex_t *mutex)
{
	note_unlock(mutex);
	return REAL(pthread_mutex_unlock)(mutex);
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	__typeof__(&pthread_mutex_lock) const real = REAL_IF_FOUND(pthread_mutex_lock);

	return is_hurried() && state_of(mutex) == UNLOCKED && real ? real(mutex) :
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

EXPORT int mtx_lock(mtx_t *mutex)
{
	return is_hurried() && state_of((const pthread_mutex_t *)mutex) == UNLOCKED ?
		       REAL(mtx_lock)(mutex) :
		       LOCK_MUTEX(mtx_lock, mutex);
}

EXPORT int mtx_unlock(mtx_t *mutex)
{
	const pthread_mutex_t *as_posix = (const pthread_mutex_t *)mutex;

	if (!is_hurried() || has_waiters(as_posix))
		note_unlock(as_posix);
	return REAL(mtx_unlock)(mutex);
}

/* `attempt` is the form of `name` that does not wait. */
#define WRAP_RWLOCK(name, attempt)                                       \
	EXPORT int name(pthread_rwlock_t *lock)                          \
	{                                                                \
		int result = is_hurried() ? attempt(lock) : EBUSY;       \
                                                                         \
		if (result != EBUSY)                                     \
			return result;                                   \
                                                                         \
		struct wait wait = WAIT_BEGIN(0);                        \
                                                                         \
		result = REAL(name)(lock);                               \
		finish_locking(&wait, lock, &lock->__data.__cur_writer); \
		return result;                                           \
	}

WRAP_RWLOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)
WRAP_RWLOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)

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
