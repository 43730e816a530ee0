/* Finds each line of one build in another, where an edit may have moved or rewritten it. */
#ifndef COZ_MATCH_H
#define COZ_MATCH_H

#include "lib/analysis/analysis.h"

/* Either subject may be NULL: the line is new, or is gone. */
struct line_match {
	const struct subject *before, *after;
	bool is_edited;
};

typedef VECTOR(struct line_match) match_list;

/* Covers the lines that took time or were tested, or the functions if there are no lines. The
 * caller frees it. */
match_list match_lines(const struct analysis *before, const struct analysis *after);

/* The point of `after` that is `point` of `before`, or NULL. */
const struct point_total *match_point(const struct analysis *before,
				      const struct point_total *point,
				      const struct analysis *after);

#endif
