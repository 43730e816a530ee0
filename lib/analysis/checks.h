/* Holds predictions against real slowdowns of their subjects, which need no model. */
#ifndef COZ_CHECKS_H
#define COZ_CHECKS_H

#include "lib/analysis/analysis.h"

/* Sets `check` in each of the point's results that has been slowed often enough. A result that it
 * contradicts gets a wider interval and no verdict. Call it once they have been judged. */
void analysis_apply_checks(struct analysis *analysis, const struct point *point);
/* For a percentile. Checks measure only the mean, so it takes over the doubts that they raised
 * there. */
void analysis_inherit_checks(struct analysis *analysis, const struct analysis *mean,
			     const struct point *point);

#endif
