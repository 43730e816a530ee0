/* Reads files out of a zip archive, such as a jar. */
#ifndef COZ_ARCHIVE_H
#define COZ_ARCHIVE_H

#include <stddef.h>

struct zip;

/* NULL if it is no archive. */
struct zip *archive_open(const char *path);
/* It may be NULL. */
void archive_close(struct zip *archive);

struct archived_file {
	const char *name; /* it lasts as long as the archive */
	char *bytes; /* NULL if there is no such file; a NUL follows them, and the caller frees them
		      */
	size_t size;
};

/* A path with a folder is also found under further folders. */
struct archived_file archive_read(struct zip *archive, const char *path, size_t largest);

#endif
