/* Tells the controller the names of files. */
#ifndef COZ_RUNTIME_PATHS_H
#define COZ_RUNTIME_PATHS_H

#include "runtime/signal/state.h"

/* Gives its place in the segment's `paths`, or 0 if they are full. A relative path gets the current
 * folder before it, but a bare name does not. */
uint32_t path_publish(const char *path);

/* The entry for a file that is about to be run, or NULL. */
struct coz_program *path_of_program(const char *path);

#endif
