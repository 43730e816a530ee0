/* The ranking, for people and for programs. */
#ifndef COZ_REPORT_H
#define COZ_REPORT_H

#include "lib/report/view.h"

enum { DEFAULT_ROWS = 10 };

enum listing_choice {
	LIST_ALL,
	LIST_TELLING, /* leaves out rows that say nothing */
	LIST_NOTABLE, /* and adds those past the last that hurt or mislead */
};

/* From the top down: what sets the pace, the subtrees worth fixing, and their lines. Where the
 * analysis is not pooled, it is report_table(). */
void report_outline(struct view *view);
/* Shows `rows` results for each point. 0 shows the default, and whatever else is notable. */
void report_table(struct view *view, size_t rows);
/* One point's part of that. */
void report_ranking(struct view *view, const struct point *point, size_t rows,
		    enum listing_choice choice);

void report_json(const struct analysis *analysis, FILE *out);
void report_csv(const struct analysis *analysis, FILE *out);

#endif
