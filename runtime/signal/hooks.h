/* The GOT entries that lead to our wrappers in an attached process. All of these
 * need the lock of patches.h. */
#ifndef COZ_RUNTIME_HOOKS_H
#define COZ_RUNTIME_HOOKS_H

#include "runtime/signal/state.h"

/* `is_protected` means that the entry's page is read-only. It is so again after hooks_protect(). */
void hook_add(void **entry, void *wrapper, bool is_protected);
void hooks_protect(void);
void hooks_forget_unloaded(void);
void hooks_remove_all(void);

#endif
