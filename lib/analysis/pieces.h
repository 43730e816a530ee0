/* The program's time in pieces that do not overlap, for the views that weigh whole stacks. */
#ifndef COZ_PIECES_H
#define COZ_PIECES_H

#include "lib/analysis/traces.h"

struct analysis;
struct point_total;

/* A trace that is shown, or else all the own time of a line in the runs that have no stacks. */
struct piece {
	const struct subject *line; /* NULL for a trace */
	size_t trace;		    /* its place among the traces */
	uint64_t samples, cpu, wait;
};

/* Analyses that differ only in their metric have the same list. */
typedef VECTOR(struct piece) piece_list;

piece_list pieces_of(const struct analysis *analysis);

/* NULL if it is a line. */
const struct thread_kind *piece_thread(const struct analysis *analysis, const struct piece *piece);

/* For each piece, the gain for each unit of a slight speedup. Unlike gains these add up. A loss
 * counts as 0, and so does what is unknown. The caller frees them. */
float *piece_slopes(const struct analysis *analysis, const struct point_total *total);

#endif
