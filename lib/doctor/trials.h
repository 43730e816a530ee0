/* Finds out what works on this machine, by trying it. Each gives what it found, for the
 * caller to free, or an error with the remedy. */
#ifndef COZ_TRIALS_H
#define COZ_TRIALS_H

#include "lib/base/error.h"

typedef struct error *trial_function(const char *program, char **finding);

/* These ignore `program`. */
trial_function try_runtime, try_perf_sampler, try_timer_sampler, try_debug_registers, try_ptrace,
	try_gdb, try_quota;
trial_function try_linkage, try_debug_info;
/* What try_debug_info() does for a JVM. */
trial_function try_java;

#endif
