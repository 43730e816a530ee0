/* The rows of `coz track`, as columns or as JSON. */
#ifndef COZ_ROWS_H
#define COZ_ROWS_H

#include "lib/track/plan.h"
#include "lib/track/reading.h"

struct row {
	const char *event;
	uint64_t time; /* on clock_now() */
	pid_t pid, lwp;
	const char *name; /* the thread's, if it is worth telling */
	pid_t child;	  /* of a fork */
	size_t set;
	const struct reading
		*readings; /* one for each pic of the plan; NULL in a row that only marks */
};

/* Set the first four, `began` and `cycles_per_nanosecond`, and zero the rest. */
struct rows {
	const struct plan *plan;
	FILE *out;
	bool as_json, is_verbose;
	uint64_t began, latest;
	double cycles_per_nanosecond;
};

void rows_print_header(const struct rows *rows);
void rows_print(struct rows *rows, const struct row *row);
/* What the readings of `set` come to for each of a point's visits. */
void rows_print_per_visit(struct rows *rows, const struct row *row, uint64_t visits);

#endif
