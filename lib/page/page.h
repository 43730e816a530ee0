/* The one HTML file of `coz plot`. */
#ifndef COZ_PAGE_H
#define COZ_PAGE_H

#include "lib/analysis/compare.h"
#include "lib/report/view.h"

/* Within the first hundred bytes or so of every page. */
#define PAGE_MARK "content=\"coz plot\""

/* The view's analysis must have stacks. `comparison` ends in it, or is NULL. */
void page_write(struct view *view, const struct comparison *comparison, bool with_source,
		FILE *out);

/* The part of that which is the profile, as types.js describes it. */
void page_write_data(struct view *view, const struct comparison *comparison, bool with_source,
		     FILE *out);

#endif
