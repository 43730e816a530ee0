#include "runtime/signal/lock.h"

bool lock_try(struct lock *lock)
{
	const uint64_t all = ~FAULTS;
	uint64_t mask = 0;

	if (LOAD(lock->is_taken))
		return false;
	SYSCALL(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all);
	if (atomic_exchange(&lock->is_taken, true)) {
		SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
		return false;
	}
	lock->mask = mask;
	return true;
}

void lock_take(struct lock *lock)
{
	const struct timespec moment = timespec_of(MICROSECONDS(50));

	while (!lock_try(lock))
		SYSCALL(nanosleep, &moment, 0);
}

void lock_drop(struct lock *lock)
{
	const uint64_t mask = lock->mask;

	lock->is_taken = false;
	SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}
