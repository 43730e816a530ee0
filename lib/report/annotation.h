/* What `coz annotate` prints. */
#ifndef COZ_ANNOTATION_H
#define COZ_ANNOTATION_H

#include "lib/report/excerpts.h"

enum coverage { COVER_HOTTEST, COVER_ALL, COVER_ASKED };

/* The hottest functions and lines, and the points. */
void annotate_summary(struct excerpts *excerpts, const struct point *point, size_t rows);
/* At most `count` are printed for their heat alone. */
void annotate_source(struct excerpts *excerpts, enum coverage coverage, size_t count);
/* The profile must hold its addresses. False if there were no instructions to show. */
bool annotate_assembly(struct excerpts *excerpts, struct binaries *binaries, enum coverage coverage,
		       size_t count);

/* Whether the piece of code at this rank, with this share of the time, is among the hottest. */
static inline bool is_among_hottest(size_t rank, size_t count, double share)
{
	return rank < count && (rank == 0 ? share > 0 : share >= 0.01);
}

#endif
