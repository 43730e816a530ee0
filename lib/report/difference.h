/* What `coz diff` prints. */
#ifndef COZ_DIFFERENCE_H
#define COZ_DIFFERENCE_H

#include "lib/analysis/compare.h"
#include "lib/report/view.h"

/* `view` is of the later analysis. */
void difference_table(const struct comparison *comparison, struct view *view, size_t rows);
void difference_json(const struct comparison *comparison, struct view *view);

#endif
