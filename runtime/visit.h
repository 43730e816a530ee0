/* Where a trampoline comes for a visit that has a condition or needs its time. */
#ifndef COZ_RUNTIME_VISIT_H
#define COZ_RUNTIME_VISIT_H

#include "runtime/signal/state.h"

/* As the architecture's entry leaves it on the stack. */
struct visit {
	uint64_t registers[COZ_REGISTERS];
	uint64_t trampoline, action;
};

/* It uses the general registers alone. */
void visit_perform(struct visit *visit);

/* The architecture's folder has the rest. */

/* Returns the address for trampolines to call. */
uintptr_t visit_prepare(void);
/* Calls wait_time_visit(), which may use any register. */
void visit_time_keeping_vectors(struct thread *thread, uintptr_t site, struct coz_counter *counter,
				const uint64_t *key);

#endif
