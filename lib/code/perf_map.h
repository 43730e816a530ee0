/* The code of any other JIT, as named in /tmp/perf-PID.map. An address is the number of a name.
 * Such code has no lines, and the runtime cannot tell it apart, so it is never tested. */
#ifndef COZ_CODE_PERF_MAP_H
#define COZ_CODE_PERF_MAP_H

#include "lib/code/file.h"

extern const struct code_source perf_map_source;

/* Gives a name its address in the file, which stands for all processes. */
uint64_t perf_map_address(struct code_file *file, const char *name);

/* One process's. Starts zeroed. */
struct perf_map {
	FILE *in;
	uint64_t next_read;
	struct table by_page;
};

/* The name of the code at an address in the process, or NULL. It reads what has been added since.
 * `own_pid` is the process's id in its own namespace. */
const char *perf_map_find(struct perf_map *map, pid_t pid, pid_t own_pid, uint64_t address);
void perf_map_clear(struct perf_map *map);

#endif
