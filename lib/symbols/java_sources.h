/* Java code knows its source file only by its package, as in com/acme/Shop.java. These are the
 * places where builds keep such files. */
#ifndef COZ_JAVA_SOURCES_H
#define COZ_JAVA_SOURCES_H

#include "lib/base/archive.h"
#include "lib/base/table.h"

#include <stdbool.h>

/* Starts zeroed. */
struct java_sources {
	name_list folders;
	VECTOR(struct source_archive {
		const char *path;
		struct zip *zip;
	}) archives;
	struct table added;
};

bool is_source_archive(const char *path);

/* Adds a project's folder, or a jar of sources. */
void java_sources_add(struct java_sources *sources, const char *path);
/* Adds what belongs to a jar or a folder of classes: its project, and its jar of sources. */
void java_sources_add_beside(struct java_sources *sources, const char *classes);

void java_sources_clear(struct java_sources *sources);

#endif
