/* What follows a point's location: `if CONDITION` and `key EXPRESSION`, in either order. */
#ifndef COZ_CLAUSES_H
#define COZ_CLAUSES_H

#include "lib/expression/expression.h"

/* Names, or NULL. */
struct clauses {
	const char *condition, *key;
};

/* `*rest` is the name of what comes before them. */
MUST_CHECK struct error *clauses_split(const char *text, const char **rest,
				       struct clauses *clauses);

static inline bool has_clauses(const struct clauses *clauses)
{
	return clauses->condition || clauses->key;
}

/* Where a point that has them is to count. */
struct viewpoint clauses_viewpoint(const struct clauses *clauses, struct viewpoint found);

/* Does nothing if `text` is NULL. `word` is the clause's, and `place` the location as typed. */
MUST_CHECK struct error *clause_compile(const char *word, const char *text, const char *place,
					struct viewpoint viewpoint, operation_list *operations);

#endif
