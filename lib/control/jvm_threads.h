/* All of a JVM's threads start in the same native function, so their kinds go by other signs. */
#ifndef COZ_JVM_THREADS_H
#define COZ_JVM_THREADS_H

#include "lib/control/kinds.h"

/* Sets the entry, and may change the name. False if it is no thread of a JVM's. */
bool describe_jvm_thread(struct code *code, const struct sample *sample,
			 struct thread_kind *description);

#endif
