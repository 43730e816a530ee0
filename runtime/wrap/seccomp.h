/* A program may forbid itself system calls that the runtime makes. */
#ifndef COZ_RUNTIME_SECCOMP_H
#define COZ_RUNTIME_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>

/* Stops profiling this process if the filter would kill it for one of them. */
void seccomp_foresee(bool is_strict, const struct sock_fprog *filter);

#endif
