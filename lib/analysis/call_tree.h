/* The paths of calls that have enough time for a gain of their own. */
#ifndef COZ_CALL_TREE_H
#define COZ_CALL_TREE_H

#include "lib/analysis/call_stacks.h"
#include "lib/analysis/strata.h"
#include "lib/analysis/usage.h"

/* A path with less of the time is left to its caller. */
#define LEAST_PATH_SHARE 0.0005

struct call_path {
	struct subject subject;
	struct call_path *caller; /* NULL if it starts a thread */
	const struct stack_call *root, *call;
	size_t place;		    /* in the tree */
	struct subject_total total; /* of the usage, only what the strata hold */
	portion_list portions;
};

/* That of a path's subject. */
static inline const struct call_path *call_path_of(const struct subject *subject)
{
	return (const struct call_path *)subject;
}

/* Callers come before what they call. */
typedef VECTOR(struct call_path *) call_tree;

/* From the analysis's stacks and strata. */
call_tree call_tree_grow(const struct analysis *analysis);
void call_tree_clear(call_tree *tree);

#endif
