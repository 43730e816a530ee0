/* What the views say in words. The caller frees each text. */
#ifndef COZ_SENTENCES_H
#define COZ_SENTENCES_H

#include "lib/analysis/analysis.h"

/* These two are for one point, or for the best of all if that is NULL. */
char *conclusion_sentence(const struct analysis *analysis, const struct point *point);
/* Of these results alone, which are of that kind. */
char *ranking_conclusion(const struct analysis *analysis, const result_choice *results,
			 enum subject_kind kind, const struct point *point);
/* Which threads set the pace and why, and which have slack. NULL if that is unknown. */
char *pace_sentence(const struct analysis *analysis, const struct point *point);
/* A latency's mean and percentiles, or NULL. */
char *latency_sentence(const struct point_total *total);
/* That its tail has another cause than its mean, or NULL. */
char *tail_sentence(const struct analysis *analysis, const struct point *point);
/* What takes over at a knee, or what helps only together. NULL if the plan is empty. */
char *plan_sentence(const struct analysis *analysis, const struct change_plan *plan);
char *set_advice(const struct analysis *analysis, const struct result *set, double speedup,
		 struct estimate gain);
/* NULL if nothing is assumed. */
char *assumption_sentence(const struct analysis *analysis);
/* Which threads spend much time with no caller in scope, or NULL. */
char *outside_sentence(const struct analysis *analysis, const struct point *point);
/* Why hot code is not recommended. */
char *heat_sentence(const struct analysis *analysis, const struct result *result);
/* That, or NULL unless the result is a decoy. */
char *decoy_sentence(const struct analysis *analysis, const struct result *result);
char *evidence_sentence(const struct analysis *analysis);

/* "Throughput at reply", and "time per visit of reply". */
char *point_title(const struct point *point, enum metric metric);
char *point_cost_name(const struct point *point, enum metric metric);

#endif
