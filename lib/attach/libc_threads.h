/* Which threads the C library has started. Any other has no thread-local storage of its own, so
 * nothing of ours may run in it. */
#ifndef COZ_LIBC_THREADS_H
#define COZ_LIBC_THREADS_H

#include "lib/attach/target.h"

/* Asks libthread_db, which works only if the process has the same glibc as we do. */
void libc_threads_read(struct target *target);

/* Its pthread_t, or 0 if that is not known. */
uint64_t libc_thread_handle(const struct target *target, pid_t tid);
bool is_libc_thread(const struct target *target, pid_t tid);

#endif
