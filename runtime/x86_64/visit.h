/* Where a trampoline comes for a visit that has a condition or needs its time. */
#ifndef COZ_RUNTIME_VISIT_H
#define COZ_RUNTIME_VISIT_H

#include <stdint.h>

/* Returns the address for trampolines to call. */
uintptr_t visit_prepare(void);

#endif
