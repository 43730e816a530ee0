/* The few results that a person can act on, from the top down. */
#ifndef COZ_OUTLINE_H
#define COZ_OUTLINE_H

#include "lib/analysis/result.h"

struct analysis;

/* A function with all that it calls. */
struct pick {
	const struct result *result;
	int depth; /* how many of the picks before it hold it */
};

/* All but `is_settled` are empty unless the analysis is pooled. */
struct outline {
	VECTOR(struct pick) picks; /* best first, each followed by those that it holds */
	result_choice ties;	   /* others that may be as good as `best` */
	result_choice lines;	   /* the best that do their work themselves */
	const struct result *best; /* the first pick or line, or NULL if nothing surely helps */
	result_choice hot;    /* functions and lines with much CPU time that no pick accounts for */
	result_choice doubts; /* those, and any that may yet turn out to be picks */
	bool is_settled;      /* more experiments are unlikely to change what is on top */
};

struct outline outline_draw(const struct analysis *analysis, const struct point *point);
void outline_clear(struct outline *outline);

#endif
