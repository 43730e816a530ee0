/* What the path of a binary or a source file says about it. */
#ifndef COZ_PATHS_H
#define COZ_PATHS_H

#include "lib/base/table.h"

#include <stdbool.h>

/* `%` is the wildcard, and a relative pattern may start at any folder. */
bool path_matches_any(const char *const *patterns, size_t count, const char *path);

/* The distribution's, or ours. */
bool is_system_library(const char *path);
bool path_is_runtime(const char *path);
bool is_toolchain_source(const char *path);

/* Each of `names` is a path, a pattern, or a name: libz.so.1, libz and z are the same. */
bool binary_is_named(const char *path, const name_list *names);

#endif
