/* How glibc's threads come by their state, and give it back. */
#ifndef COZ_GLIBC_THREADS_H
#define COZ_GLIBC_THREADS_H

#include "runtime/thread_pool.h"

bool threads_start(void);
void threads_in_forked_child(void);

/* Starts to profile the calling thread. `site` names its first step. */
void thread_begin(struct thread *thread, uintptr_t site);

/* Starts to profile a calling thread that no wrapper saw being created. */
struct thread *thread_adopt(void);

/* On attach: the same for a tracer, which may have stopped the thread inside malloc. See abi.h. */
enum coz_outcome thread_adopt_anywhere(int blocks_signal);

#endif
