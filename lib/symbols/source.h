/* The text of source files. */
#ifndef COZ_SOURCE_H
#define COZ_SOURCE_H

#include "lib/symbols/java_sources.h"

struct source_file {
	const char *path; /* where it was found, or NULL */
	VECTOR(const char *) lines;
	bool is_guessed; /* only the last part of its path fits */
	char *text;
	char *original; /* its bytes, if the cache keeps them */
	size_t size;
	uint64_t digest;
	uint64_t modified; /* since the epoch */
};

/* A cache. Starts zeroed, but for `folder`. */
struct sources {
	const char *folder; /* looked in first, unless NULL; it may be a jar */
	bool keeps_originals;
	struct table files;
	struct table copies; /* by path: where a copy from another machine is */
	struct java_sources java;
};

/* Tries the path, then ever shorter tails of it from the current folder. */
const struct source_file *sources_file(struct sources *sources, const char *path);
/* Java sources are also looked for where those classes came from. */
void sources_look_beside(struct sources *sources, const char *classes);
/* Sources that only another machine has are kept in the user's cache, by their digests. The first
 * returns whether there is such a copy, which then stands for the path. */
bool sources_use_copy(struct sources *sources, const char *path, uint64_t digest);
void sources_save_copy(const char *path, const char *bytes, size_t size);
void sources_clear(struct sources *sources);

/* Lines count from 1. NULL if there is no such line. */
const char *source_line(const struct source_file *source, int line);
/* It ignores white space. 0 if there is no such line. */
uint32_t source_line_hash(const struct source_file *source, int line);
/* The line that closes the first block that opens at or soon after `line`, or 0. */
int source_block_end(const struct source_file *source, int line);
/* A Java method knows only the line of its first statement. This is the one with its name. */
int source_method_head(const struct source_file *source, const char *method, int line);

#endif
