/* Narrows an analysis to the points and results that were asked for. */
#ifndef COZ_FILTER_H
#define COZ_FILTER_H

#include "lib/analysis/analysis.h"

/* A result stays if it is at any of the lines or in any of the functions. What is empty or 0 lets
 * all pass. */
struct filter {
	name_list points, lines, functions;
	long fewest_experiments;
	long top; /* for each point */
};

/* Fails if a name of the focus matches nothing that was sampled. */
MUST_CHECK struct error *analysis_check_focus(const struct analysis *analysis,
					      const struct focus *focus);
/* Fails on a name that matches nothing in the profile. Verdicts stay as they were. */
MUST_CHECK struct error *analysis_filter(struct analysis *analysis, const struct filter *filter);
/* Whether it asks for particular results, and not only for particular points. */
bool filter_is_narrow(const struct filter *filter);
void filter_clear(struct filter *filter);

#endif
