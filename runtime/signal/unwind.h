/* Walks the stack through .eh_frame. */
#ifndef COZ_RUNTIME_UNWIND_H
#define COZ_RUNTIME_UNWIND_H

#include "runtime/agent.h"

/* For code that is in no ELF file, or NULL. */
extern _Atomic(walker *) foreign_walker;

/* Fills in the places of the stack, innermost first, and returns how many. A
 * caller's place lies within its call instruction. The runtime's own frames are
 * left out. `registers` is used up. */
uint32_t unwind(struct registers *registers, coz_place frames[static COZ_MAX_FRAMES]);

#endif
