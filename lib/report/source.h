/* The text of source files. */
#ifndef COZ_SOURCE_H
#define COZ_SOURCE_H

#include "lib/base/memory.h"
#include "lib/base/table.h"

struct source_file {
	VECTOR(const char *) lines; /* none if the file was not found */
	char *text;
	const char *path; /* where it was found */
};

/* A cache. Starts zeroed. */
struct sources {
	struct table files;
};

/* Splits FILE:LINE. The file is a name; the line is 0 if there is none. */
const char *location_file(const char *location, int *line);

/* Tries the path, then ever shorter tails of it from the current folder. */
const struct source_file *sources_file(struct sources *sources, const char *path);
/* The line without its indentation, or NULL. */
const char *sources_line(struct sources *sources, const char *location);
void sources_clear(struct sources *sources);

#endif
