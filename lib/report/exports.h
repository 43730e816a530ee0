/* The stacks, for other people's tools. The analysis must have been made with stacks. */
#ifndef COZ_EXPORTS_H
#define COZ_EXPORTS_H

#include "lib/analysis/analysis.h"

/* Both give a slope in this unit. */
#define MILLIONTHS 1e6

/* Compressed, as the format asks. */
void export_pprof(const struct analysis *analysis, FILE *out);
/* Weighed by the leading point's gain. It fails, and writes nothing, if no stack has any. */
MUST_CHECK struct error *export_folded(const struct analysis *analysis, FILE *out);

#endif
