/* Keeps up with the libraries that a program loads and unloads. */
#ifndef COZ_RUNTIME_LOADER_H
#define COZ_RUNTIME_LOADER_H

#include "runtime/glibc/real.h"

#include <stdbool.h>

void loader_list_modules(void);
/* For a new session, in which modules have other numbers. */
void loader_forget_modules(void);

void loader_before_fork(void);
void loader_after_fork(bool in_child);

/* Holds the caller while the controller finds its points in new modules, then applies them. */
void loader_place_points(void);

/* For the wrapper of dlsym, which is written in assembly. Returns the function to go on to. */
dlsym_function *loader_before_dlsym(const void *handle, const char *name);

#endif
