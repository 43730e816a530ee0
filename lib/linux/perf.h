/* The perf events that we open on a program's threads. It holds no descriptor,
 * and they end with us. */
#ifndef COZ_PERF_H
#define COZ_PERF_H

#include "lib/base/error.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Reserves the descriptor number that marks our signals; see `perf_marker`. */
int perf_reserve_marker(void);

/* These return a descriptor, or -1 with errno set. A `core` of -1 is any. */
int perf_open(struct perf_event_attr attributes, pid_t thread, int core);
int perf_open_sampler(pid_t thread, uint64_t period, int marker, int signal);
bool perf_restart_period(int event, uint64_t period);
/* Also counts in the threads and processes that `thread` goes on to create. */
int perf_open_breakpoint(pid_t thread, uint64_t address, bool follows_forks);

uint64_t perf_read_count(int event);

long perf_paranoid_level(void);
/* Tries a sampler on ourselves. */
MUST_CHECK struct error *perf_check_sampler(void);
/* Explains errno after one of the above has failed. */
MUST_CHECK struct error *perf_explain(const char *action);

#endif
