/* Where the CPU time went: the innermost frame of each sample, as an ordinary profiler counts it.
 */
#ifndef COZ_TIMES_H
#define COZ_TIMES_H

#include "lib/analysis/analysis.h"

struct time_request {
	enum subject_kind by;
	bool programs_only;
	name_list modules; /* as binary_is_named() takes them */
};

/* What is unknown is NULL. */
struct time_row {
	const char *location; /* of a function, where it is declared */
	const char *function, *module;
	uint64_t samples, time;
};

/* Set the first two and zero the rest. The profile must hold its addresses. */
struct times {
	const struct analysis *analysis;
	const struct time_request *request;
	VECTOR(struct time_row *) rows;
	struct table index, wanted;
	uint64_t samples, time; /* in every module, wanted or not */
	bool lacks_functions;
};

/* Fails if a module that is asked for is not in the profile. */
MUST_CHECK struct error *times_add_up(struct times *times);
bool times_wants_module(struct times *times, const char *module);
/* Adds to the row, which may be new. */
void times_add(struct times *times, struct time_row row);
/* Likewise, where the profile has no addresses. */
void times_add_subject(struct times *times, const struct subject *subject,
		       const struct usage *usage);
/* Most time first. */
void times_sort(struct times *times);
void times_clear(struct times *times);

#endif
