/* The ranking, for people and for programs. */
#ifndef COZ_REPORT_H
#define COZ_REPORT_H

#include "lib/analysis/analysis.h"
#include "lib/report/terminal.h"

enum { DEFAULT_ROWS = 10 };

/* Shows at most `rows` results for each point. */
void report_table(const struct analysis *analysis, size_t rows, const struct terminal *terminal);
void report_warnings(const struct analysis *analysis, const struct terminal *terminal);
void report_json(const struct analysis *analysis, FILE *out);

/* A function's name, or the shortest end of a location that tells it from other results. */
const char *subject_label(const struct analysis *analysis, const struct subject *subject);

#endif
