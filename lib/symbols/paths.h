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
bool path_is_musl(const char *path);
/* The C or C++ library, or the loader. */
bool is_standard_library(const char *path);
/* One of those, or another that comes with the compiler, or ours. */
bool is_toolchain_library(const char *path);
/* Whether it lies where software is installed, rather than where it is built. */
bool is_installed(const char *path);
/* Whether two folders of a build belong to one project. Either may be NULL. */
bool folders_are_related(const char *first, const char *second);
bool is_toolchain_source(const char *path);
/* Whether it lies where package managers and vendoring put other people's code. `home` is a file
 * of the user's own, or NULL: the package that holds it is no dependency. */
bool is_dependency(const char *path, const char *home);
/* Whether one of its folders has that name, with or without a version. */
bool path_is_in_package(const char *path, const char *package);

/* Each of `names` is a path, a pattern, or a name: libz.so.1, libz and z are the same. */
bool binary_is_named(const char *path, const name_list *names);

#endif
