/* The different stacks of functions, each beneath its kind of thread. A recursive call returns to
 * the place of the first, so an interpreter's stacks stay short. */
#ifndef COZ_CALL_STACKS_H
#define COZ_CALL_STACKS_H

#include "lib/analysis/pieces.h"

/* A kind of thread, a function or a line; or only a name, for code outside the scope. */
struct stack_call {
	const struct subject *subject; /* or NULL */
	const char *name;	       /* NULL if it has a subject */
	uint32_t number;
};

/* One that only waits is apart from its like that runs, since their worths differ. */
struct call_stack {
	uint32_t first, depth; /* in `numbers` */
	uint32_t place;	       /* in `list` */
	uint64_t cpu, wait;
};

struct call_stacks {
	VECTOR(struct stack_call *) calls;
	number_list numbers;		  /* of calls, outermost first */
	VECTOR(struct call_stack *) list; /* sorted, so those with the same callers are together */
	struct call_stack **of_pieces;
};

/* Of the analysis's pieces. */
struct call_stacks call_stacks_gather(const struct analysis *analysis);
void call_stacks_clear(struct call_stacks *stacks);

static inline const struct stack_call *call_at(const struct call_stacks *stacks,
					       const struct call_stack *stack, uint32_t depth)
{
	return stacks->calls.items[stacks->numbers.items[stack->first + depth]];
}

/* How many of their outermost calls are the same. */
uint32_t calls_shared(const struct call_stacks *stacks, const struct call_stack *one,
		      const struct call_stack *other);
const char *call_label(const struct analysis *analysis, const struct stack_call *call);
/* What stands for a thread's time that has no frame in scope. */
const char *outside_name(const struct thread_kind *thread);

/* piece_slopes() for each stack. The caller frees them. */
float *call_stack_slopes(const struct analysis *analysis, const struct point_total *total);

#endif
