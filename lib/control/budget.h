/* Keeps what profiling costs the program within --max-slowdown. */
#ifndef COZ_BUDGET_H
#define COZ_BUDGET_H

#include "lib/control/options.h"
#include "lib/control/segment.h"

/* Starts zeroed. */
struct budget {
	uint64_t began, delay_at_begin;
	uint64_t dragged;	       /* time lost to real slowdowns */
	uint64_t unsampled, off_since; /* the time with sampling off, and since when it is now */
	uint64_t resumed;
	uint64_t sampled_visits, unsampled_visits;
};

void budget_restart(struct budget *budget, const struct segment *segment, uint64_t now);

/* Time for which the program was stopped neither earns nor costs. */
void budget_skip(struct budget *budget, uint64_t time);

/* `visits` is the run's total so far. */
void budget_note_visits(struct budget *budget, uint64_t visits);

/* Under a tight limit even sampling costs too much, so this turns it off and on. */
void budget_ration(struct budget *budget, const struct segment *segment,
		   const struct options *options, uint64_t now);

/* Does that too, and tells whether another experiment may begin. */
bool budget_allows(struct budget *budget, const struct segment *segment,
		   const struct options *options, uint64_t now);

/* Whether the experiment under way must not be drawn out. */
bool budget_is_overdrawn(const struct budget *budget, const struct segment *segment,
			 const struct options *options, uint64_t now);

uint64_t budget_unsampled(const struct budget *budget, uint64_t now);
/* Whether even sampling has to be rationed. */
bool budget_is_tight(const struct options *options);

#endif
