/* Reads /proc/self/maps, with little stack. */
#ifndef COZ_RUNTIME_MAPS_H
#define COZ_RUNTIME_MAPS_H

#include "runtime/arch.h"

struct maps {
	long file, size, at;
	char bytes[512];
};

struct mapping {
	uintptr_t begin, end;
	uint64_t offset;
	int protection;
};

bool maps_open(struct maps *maps);
/* As much of its path as fits goes to `path`, unless `room` is 0. */
bool maps_next(struct maps *maps, struct mapping *mapping, char *path, size_t room);
void maps_close(const struct maps *maps);

#endif
