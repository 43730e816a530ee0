/* What the views say in words. The caller frees each text. */
#ifndef COZ_SENTENCES_H
#define COZ_SENTENCES_H

#include "lib/analysis/analysis.h"

/* For one point, or for the best of all if that is NULL. */
char *conclusion_sentence(const struct analysis *analysis, const struct point *point);
/* NULL unless the result is a decoy. */
char *decoy_sentence(const struct analysis *analysis, const struct result *result);
char *evidence_sentence(const struct analysis *analysis);

/* "Throughput at reply", and "time per visit of reply". */
char *point_title(const struct point *point);
char *point_cost_name(const struct point *point);

#endif
