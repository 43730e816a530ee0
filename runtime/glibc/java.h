/* Loads the agent into a JVM. No option or variable of the JVM's is involved, so the program sees
 * no change, and a launcher script cannot lose it. */
#ifndef COZ_RUNTIME_JAVA_H
#define COZ_RUNTIME_JAVA_H

#include "runtime/glibc/real.h"

/* Sees a JVM coming by what is looked up. Returns the function that should look it up. */
dlsym_function *java_before_dlsym(const void *handle, const char *name);

/* Starts the agent if the process has a JVM already. */
void java_join(void);

#endif
