/* The bare runtime as it is to lie in a process. */
#ifndef COZ_BARE_FILE_H
#define COZ_BARE_FILE_H

#include "lib/control/segment.h"
#include "lib/linux/maps.h"

/* Places are distances from its start. */
struct bare_file {
	uint8_t *bytes;
	size_t size, stored; /* the rest is zeros */
	size_t code_size;    /* all that is not to be written */
	uint64_t orders, entry, attach, detour, detour_end, adopt, release;
};

MUST_CHECK struct error *bare_file_read(struct bare_file *file);
void bare_file_clear(struct bare_file *file);

/* Where the process has it from an earlier time, or 0. `memory` is its /proc/PID/mem. */
uint64_t bare_file_find(const struct bare_file *file, const mapping_list *maps, int memory);

/* For a process that is running. */
struct coz_bare_orders bare_orders(const struct segment *segment, pid_t pid, enum coz_host host);

#endif
