/* The life of a thread's state: from a pool, to its thread, and back. */
#ifndef COZ_RUNTIME_THREAD_POOL_H
#define COZ_RUNTIME_THREAD_POOL_H

#include "runtime/signal/state.h"

bool threads_start(void);
/* In a forked child, where only the calling thread goes on. */
void threads_restart(void);

/* State for a thread about to be created; NULL if there is none to be had. */
struct thread *thread_reserve(void);
void thread_release(struct thread *thread);

/* Starts to profile the calling thread. `site` names its first step. */
void thread_begin(struct thread *thread, uintptr_t site);

/* Starts to profile a calling thread that no wrapper saw being created. */
struct thread *thread_adopt(void);

/* On attach: the same for a tracer, which may have stopped the thread inside malloc. See abi.h. */
enum coz_outcome thread_adopt_anywhere(int blocks_signal);
/* On attach: moves the threads of an earlier session to this one. */
void threads_rejoin(void);

#endif
