/* The paths of calls in each kind of thread. A recursive call returns to the path of the first. */
#ifndef COZ_CALL_TREE_H
#define COZ_CALL_TREE_H

#include "lib/analysis/strata.h"
#include "lib/analysis/usage.h"

struct call_path {
	struct subject subject;
	struct subject_total total; /* only its usage and its text are filled in */
	portion_list portions;
};

/* Callers come before what they call. */
typedef VECTOR(struct call_path *) call_tree;

call_tree call_tree_grow(const struct strata *strata, struct traces *traces);
void call_tree_clear(call_tree *tree);

#endif
