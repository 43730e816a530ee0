/* What `coz diff` prints. */
#ifndef COZ_DIFFERENCE_H
#define COZ_DIFFERENCE_H

#include "lib/analysis/compare.h"
#include "lib/report/view.h"

/* `view` is of the later analysis. The first adds the warnings that the others print. */
void difference_warn(const struct comparison *comparison, struct view *view);
void difference_table(const struct comparison *comparison, struct view *view, size_t rows);
void difference_json(const struct comparison *comparison, struct view *view);

/* The caller frees these three. The last is NULL unless both sides were measured. */
char *outcome_sentence(const struct point_change *change);
char *prediction_sentence(const struct comparison *comparison, const struct point_change *change);
char *costs_sentence(const struct point_change *change);

const char *label_before(const struct comparison *comparison, const struct line_change *line);
const char *label_after(const struct comparison *comparison, const struct line_change *line);

#endif
