/* A load that fails, where any other would fault. It needs our handlers for the signals of faults.
 */
#ifndef COZ_RUNTIME_GUARDED_H
#define COZ_RUNTIME_GUARDED_H

#include "runtime/x86_64/arch.h"

bool guarded_load(const uint64_t *address, uint64_t *word);
/* For those handlers: if the fault was that load's, makes it fail. */
bool guarded_recover(ucontext_t *context);

#endif
