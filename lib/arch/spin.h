/* Recognises loops that only wait for another thread. */
#ifndef COZ_SPIN_H
#define COZ_SPIN_H

#include "lib/arch/architecture.h"

/* Whether the instruction at `address` is in such a loop. `code` must hold the
 * bytes on both sides of it. */
bool is_in_spin_loop(struct code_bytes code, uint64_t address);

#endif
