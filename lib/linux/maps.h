/* A process's memory map, from /proc/PID/maps or from GDB's `info proc mappings`. */
#ifndef COZ_MAPS_H
#define COZ_MAPS_H

#include "lib/base/error.h"
#include "lib/base/span.h"

#include <stdbool.h>

struct mapping {
	struct span span;
	const char *path; /* a name; "" if it has none */
	bool is_code;
};

typedef VECTOR(struct mapping) mapping_list;

/* The caller frees these. */
mapping_list maps_parse(const char *text);
mapping_list maps_of(pid_t pid);

/* Never NULL: a gap has an empty span. */
const struct mapping *maps_at(const mapping_list *maps, uint64_t address);

bool path_is_libc(const char *path);
bool path_is_loader(const char *path);
/* The first mapping of such a file, or of its code, or NULL. */
const struct mapping *maps_find(const mapping_list *maps, bool (*fits)(const char *path),
				bool wants_code);

#endif
