/* Turns one of HotSpot's methods, and a position in it, into a place. All of this is safe in a
 * signal handler, and takes any value for a method. */
#ifndef COZ_JVM_METHODS_H
#define COZ_JVM_METHODS_H

#include "runtime/jvm/classes.h"

#define NO_PLACE UINT64_MAX	    /* that is no method, or no position in it */
#define HIDDEN_PLACE (NO_PLACE - 1) /* its time is its caller's */

/* `position` is the index of a bytecode, or its address. The probe class is a trampoline. */
coz_place method_place(uintptr_t method, uintptr_t position);
/* Stands for time spent spinning. */
coz_place spinning_place(void);
/* NULL if it is hidden. */
struct java_class *method_class(uintptr_t method);
/* The same, but quick for a method that has a place. Any other gets one. */
struct java_class *sampled_method_class(uintptr_t method);

/* Call it when a method may have come to lie where another was. */
void methods_forget(void);

/* For an id that the JVM has just given. */
static inline uintptr_t method_of_id(jmethodID id)
{
	return *(const uintptr_t *)id;
}

#endif
