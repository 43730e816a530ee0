/* Looks for the controller's locations in a class, and tells it what was found. */
#ifndef COZ_JVM_SEARCH_H
#define COZ_JVM_SEARCH_H

#include "runtime/jvm/classes.h"

/* Returns the digest of the probes that the class should have, or 0. */
uint64_t search_class(const struct requests *requests, jclass class,
		      const struct java_class *record);

#endif
