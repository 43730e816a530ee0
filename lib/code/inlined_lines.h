/* Kotlin numbers the code of an inline function past the end of the file, and says in a source map
 * which line called it. The JVM drops that map, so it is read from the class file. */
#ifndef COZ_INLINED_LINES_H
#define COZ_INLINED_LINES_H

#include "lib/base/memory.h"

#include <stdint.h>

struct inlined_range {
	uint32_t first, size, caller;
};

typedef VECTOR(struct inlined_range) inlined_lines;

/* The bytes are followed by a NUL. The caller frees the result. */
inlined_lines inlined_lines_read(const char *class_file, size_t size);
/* The line of the class's own file. */
uint32_t inlined_lines_resolve(const inlined_lines *lines, uint32_t line);

#endif
