/* A load that fails, where any other would fault. It needs our handlers for the signals of faults.
 */
#ifndef COZ_RUNTIME_GUARDED_H
#define COZ_RUNTIME_GUARDED_H

#include "runtime/arch.h"

bool guarded_load(const uint64_t *address, uint64_t *word);
__attribute__((visibility("hidden"))) void guarded_failure(void);

/* For those handlers: if the fault was that load's, which is its first instruction, makes it fail.
 */
static inline bool guarded_recover(ucontext_t *context)
{
	if (arch_pc(context) != (uintptr_t)guarded_load)
		return false;
	arch_set_pc(context, (uintptr_t)guarded_failure);
	return true;
}

#endif
