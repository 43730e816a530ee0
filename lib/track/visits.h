/* Visits to GDB's progress points between two stops, for events per visit.
 * Nothing is put into the program: each address gets a hardware breakpoint. */
#ifndef COZ_VISITS_H
#define COZ_VISITS_H

#include "lib/base/memory.h"
#include "lib/base/span.h"

#include <stdbool.h>
#include <stdint.h>

struct visited_point {
	const char *name;	/* from name_of() */
	address_list addresses; /* as GDB last gave them */
	const char *obstacle;	/* to counting it, or NULL; a name */
	address_list watched;
	VECTOR(int) breakpoints;
};

/* Starts zeroed. */
struct visits {
	VECTOR(struct visited_point) points;
	uint64_t base; /* where GDB's addresses take the executable to be */
};

/* `addresses` are in hexadecimal, with spaces between. Points of one name are one point. */
void visits_add(struct visits *visits, const char *name, const char *addresses,
		const char *obstacle);
/* Counts from 0 in a process. One that `is_new` may lie elsewhere than GDB has said. */
void visits_watch(struct visits *visits, pid_t pid, bool is_new);
/* Returns why they were not counted, or NULL. `now` is the point as GDB has it at this stop. */
const char *visits_read(const struct visits *visits, const struct visited_point *now,
			uint64_t *count);
/* Keeps `base`. */
void visits_clear(struct visits *visits);

#endif
