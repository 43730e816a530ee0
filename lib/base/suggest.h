/* Finds the few names that are closest to one that was not found. */
#ifndef COZ_SUGGEST_H
#define COZ_SUGGEST_H

#include "lib/base/error.h"

/* Set `wanted` and zero the rest. Offered names must outlive it. */
struct suggestions {
	const char *wanted;
	const char *names[3];
	size_t distances[3];
};

void suggestions_offer(struct suggestions *suggestions, const char *name);
/* Adds "Did you mean ...?" if there is a near miss. Returns the error. */
struct error *suggestions_advise(const struct suggestions *suggestions, struct error *error);

#endif
