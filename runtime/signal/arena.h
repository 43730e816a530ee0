/* Executable memory near a module, for its trampolines. */
#ifndef COZ_RUNTIME_ARENA_H
#define COZ_RUNTIME_ARENA_H

#include "runtime/signal/state.h"

/* What trampolines call for an action. */
void arena_use_helper(uintptr_t helper);

/* Gives the module an arena if it has none. `address` is any in the module. Needs patches_lock. */
bool arena_provide(struct coz_loaded_module *loaded, uintptr_t address);
void arena_release(const struct coz_loaded_module *loaded);

/* Lets code be written there, or stops that. It can be run throughout. */
bool code_set_writable(uintptr_t address, size_t size, bool is_writable);

#endif
