/* The ranking, for people and for programs. */
#ifndef COZ_REPORT_H
#define COZ_REPORT_H

#include "lib/report/view.h"

enum { DEFAULT_ROWS = 10 };

/* Shows `rows` results for each point. 0 shows the default, and whatever else is notable. */
void report_table(struct view *view, size_t rows);
/* One point's part of that. */
void report_ranking(struct view *view, const struct point *point, size_t rows, bool with_notable);

void report_json(const struct analysis *analysis, FILE *out);
void report_csv(const struct analysis *analysis, FILE *out);

#endif
