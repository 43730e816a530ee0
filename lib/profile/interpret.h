/* What each type of record means. */
#ifndef COZ_INTERPRET_H
#define COZ_INTERPRET_H

#include "lib/profile/profile.h"
#include "lib/profile/record.h"

/* What earlier lines of a file have set up. Set `profile` and zero the rest. */
struct interpreter {
	struct profile *profile;
	struct run *run;
	enum { NO_EXPERIMENT, IN_EXPERIMENT, IN_DROPPED_EXPERIMENT } state;
};

bool is_record_type(const struct record *record);
MUST_CHECK struct error *interpret(struct interpreter *interpreter, struct record *record);

#endif
