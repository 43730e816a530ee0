/* What `coz prof` prints. */
#ifndef COZ_TIME_TABLE_H
#define COZ_TIME_TABLE_H

#include "lib/analysis/times.h"
#include "lib/report/view.h"

/* Adds the code that took no time, from the binaries. The system's only count if they are named. */
void times_add_zeros(struct times *times, struct view *view);

void times_table(const struct times *times, struct view *view, size_t rows, bool with_files);
void times_json(const struct times *times, struct view *view, size_t rows);
/* A stack and its number of samples on each line. The profile must hold its stacks. */
void times_folded(struct times *times, FILE *out);

#endif
