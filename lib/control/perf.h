/* The perf events that the controller opens on profiled threads. The program
 * holds no descriptor, and they end with the controller. */
#ifndef COZ_PERF_H
#define COZ_PERF_H

#include "lib/base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Reserves the descriptor number that marks our signals; see `perf_marker`. */
int perf_reserve_marker(void);

/* These return a descriptor, or -1 with errno set. */
int perf_open_sampler(pid_t thread, uint64_t period, int marker);
/* Also counts in the threads and processes that `thread` goes on to create. */
int perf_open_breakpoint(pid_t thread, uint64_t address);

uint64_t perf_read_count(int event);

/* Tries a sampler on ourselves. */
MUST_CHECK struct error *perf_check_sampler(void);
/* Explains errno after one of the above has failed. */
MUST_CHECK struct error *perf_explain(const char *action);

#endif
