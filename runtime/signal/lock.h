/* A lock under which none of the program's code can run, not even a signal handler. So its holder
 * never waits for a thread that waits for it. */
#ifndef COZ_RUNTIME_LOCK_H
#define COZ_RUNTIME_LOCK_H

#include "runtime/signal/state.h"

/* Zeros are an open lock. */
struct lock {
	atomic_bool is_taken;
	uint64_t mask; /* of its holder, before */
};

bool lock_try(struct lock *lock);
/* Not for signal handlers. */
void lock_take(struct lock *lock);
void lock_drop(struct lock *lock);

#endif
