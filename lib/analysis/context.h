/* Where a line or function is called from, and what it calls outside the scope. */
#ifndef COZ_CONTEXT_H
#define COZ_CONTEXT_H

#include "lib/analysis/analysis.h"

enum { MOST_CALLERS = 4 };

/* A function, and the share of the subject's time that goes through it. Time counts by what it is
 * worth, so these are the callers through which the subject matters. */
struct neighbour {
	const char *name; /* NULL if there is none */
	double share;
};

struct context {
	const struct subject *subject;
	/* Its main caller, that one's, and so on. A line's first is its own function's caller. */
	struct neighbour chain[MOST_CALLERS];
	struct neighbour other_caller; /* the next after `chain[0]` */
	struct neighbour callee;
};

/* Set each one's `subject`, and zero the rest. */
void contexts_find(const struct analysis *analysis, struct context *contexts, size_t count);

#endif
