/* The life of a thread's state: from a pool, to its thread, and back. */
#ifndef COZ_RUNTIME_THREAD_POOL_H
#define COZ_RUNTIME_THREAD_POOL_H

#include "runtime/signal/state.h"

/* In a forked child, where only the calling thread goes on. Its state may be NULL. */
void threads_restart(struct thread *survivor);

/* State for a thread about to be created; NULL if there is none to be had. */
struct thread *thread_reserve(void);
void thread_release(struct thread *thread);

/* These start to profile the calling thread: one that is new, whose first step is `site`, and one
 * that has run. The second gives NULL if there is no room. */
void thread_begin_new(struct thread *thread, uintptr_t site);
struct thread *thread_begin_late(void);
/* The calling thread is about to end. */
void thread_finish(struct thread *thread);

bool thread_pool_is_busy(void);
size_t thread_pool_size(void);

/* On attach: moves the threads of an earlier session to this one. */
void threads_rejoin(void);

#endif
