/* Appends whole records to a profile file. */
#ifndef COZ_PROFILE_FILE_H
#define COZ_PROFILE_FILE_H

#include "lib/base/error.h"

#include <stdbool.h>

/* Whether it is a regular file that starts as a profile does, or is empty. */
bool is_profile_file(const char *path);

/* Creates the file if need be. Refuses one that holds something else. */
MUST_CHECK struct error *profile_file_open(const char *path, int *file);

/* One write, so that runs which share the file do not cut into each other. */
MUST_CHECK struct error *profile_file_append(int file, const char *path, const char *text);

#endif
