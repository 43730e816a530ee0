/* A program may forbid itself system calls that the runtime makes. */
#ifndef COZ_RUNTIME_SECCOMP_H
#define COZ_RUNTIME_SECCOMP_H

#include <stdbool.h>

/* Stops profiling this process, and returns true, if that call would set a filter that kills it for
 * one of them. */
bool seccomp_foresee(long call, const long arguments[static 3]);

#endif
