/* Executable memory for trampolines, one piece for all the modules within its reach. */
#ifndef COZ_RUNTIME_ARENA_H
#define COZ_RUNTIME_ARENA_H

#include "runtime/signal/state.h"

/* What trampolines call for an action. */
void arena_use_helpers(uintptr_t usual, uintptr_t for_go);

/* Gives the module an arena if it has none. `address` is any in the module. Needs patches_lock. */
bool arena_provide(struct coz_loaded_module *loaded, uintptr_t address);
bool arenas_hold(uintptr_t address);
/* A thread may still be in a trampoline, so they are unmapped only at the next call. */
void arenas_retire(void);

/* Lets code be written there, or stops that. It can be run throughout. */
bool code_set_writable(uintptr_t address, size_t size, bool is_writable);

#endif
