/* A program that cannot load us gets the bare runtime from the controller, which has to be tracing
 * the thread by the time of the exec. */
#ifndef COZ_RUNTIME_EXEC_H
#define COZ_RUNTIME_EXEC_H

#include <stdbool.h>

/* The calling thread is about to run the file, or if it `spawns`, to make a child that does. It may
 * be in the child of a vfork. Returns whether there is such a file. */
bool exec_foresee(const char *path, char *const *environment, bool spawns);

#endif
