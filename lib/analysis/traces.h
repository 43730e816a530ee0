/* The sampled stacks of the runs that count, as the scope and the focus leave them. */
#ifndef COZ_TRACES_H
#define COZ_TRACES_H

#include "lib/profile/profile.h"

struct trace {
	const struct run_samples *samples;
	const struct stack *stack;
	/* A pool's work belongs to the code that waits for it, which this is the stack of; or NULL.
	 */
	const struct stack *client;
	float part;	    /* of the stack's time, since several clients may share it */
	float absence;	    /* of its service: the run's calm time over the service's, less 1 */
	bool is_selectable; /* within the focus of its run */
	bool is_shown;	    /* and within that of the view */
	bool is_rated;	    /* its run had the newest one's scope, so their times compare */
};

struct traces {
	VECTOR(struct trace) list;
	subject_list sets; /* all of the profile's */
	struct lens run_lens, view_lens;
	bool shows_what_is_selected; /* no trace differs between the two aspects below */
};

/* An experiment selects the frames that are really on a stack. A view adds a pool's client, and
 * leaves out what it excludes. */
enum aspect { AS_SELECTED, AS_SHOWN };

enum { LONGEST_WALK = 2048 };

/* The frames of a trace that are in scope, innermost first. */
struct walk {
	size_t count;
	size_t beneath;	    /* how many of them are at or below the function of --under */
	const char *callee; /* the function outside the scope that the first one called, or NULL */
	const struct frame *frames[LONGEST_WALK];
};

/* `newest` gives the scope and the focus of the runs. Both focuses must outlive the result. */
struct traces traces_gather(const struct profile *profile, const bool *included,
			    const struct run *newest, const struct focus *view);
void traces_clear(struct traces *traces);

void trace_walk(struct traces *traces, const struct trace *trace, enum aspect aspect,
		struct walk *walk);

/* Each frame's line and then its function, so there are twice `count`. Any may be NULL. */
static inline const struct subject *walk_subject(const struct walk *walk, size_t index)
{
	return index % 2 ? walk->frames[index / 2]->function : walk->frames[index / 2]->line;
}

/* Its part of one of its stack's amounts. */
static inline double trace_part(const struct trace *trace, uint64_t amount)
{
	return trace->part * (double)amount;
}

/* Its time in baselines, had its service been there for all of them. */
static inline double trace_calm(const struct trace *trace)
{
	return trace_part(trace, trace->stack->amounts.calm) * (1 + trace->absence);
}

#endif
