/* What to count: the sets of events that -c gives, and whom to follow. */
#ifndef COZ_PLAN_H
#define COZ_PLAN_H

#include "lib/base/table.h"
#include "lib/track/events.h"

enum { MOST_PICS = 16, CYCLES_COLUMN = MOST_PICS, TRACK_COLUMNS };
#define EVERY_SET SIZE_MAX

struct pic {
	struct event event;
	size_t set;	 /* or EVERY_SET */
	unsigned column; /* the N of picN, or CYCLES_COLUMN */
};

/* Starts zeroed. */
struct plan {
	VECTOR(struct pic) pics;
	name_list sets; /* as typed */
	bool follows_fork, follows_exec;
	/* A debugger holds new threads until we have reached them, so hardware need not count
	 * twice. */
	bool is_debugged;
};

MUST_CHECK struct error *plan_add_set(struct plan *plan, const char *spec);
/* Adds the clock from which the cycles column is worked out. */
void plan_add_cycles(struct plan *plan);
/* Tries each event on ourselves. */
MUST_CHECK struct error *plan_check(const struct plan *plan);
/* Each event's encoding. */
void plan_describe(const struct plan *plan, FILE *out);
void plan_clear(struct plan *plan);

static inline bool pic_is_in(const struct pic *pic, size_t set)
{
	return pic->set == set || pic->set == EVERY_SET;
}

/* To count it, if `set` has the turn. */
struct perf_event_attr pic_attributes(const struct plan *plan, const struct pic *pic, size_t set);

#endif
