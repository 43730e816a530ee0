/* Applies and removes the patches that the controller has planned. Whether one is
 * in place is read from the code itself, since GDB writes them too. */
#ifndef COZ_RUNTIME_PATCHES_H
#define COZ_RUNTIME_PATCHES_H

#include "runtime/signal/state.h"

/* Not for signal handlers. */
void patches_lock(void);
/* Also fails if a library could be unmapped meanwhile. */
bool patches_try_lock(void);
void patches_unlock(void);
/* Another thread may have held the lock. */
void patches_in_forked_child(void);
/* No code is written between these, as it may be unmapped at any moment. */
void patches_begin_unloading(void);
void patches_end_unloading(void);

/* Needs the lock. `is_quiet` means that no thread can be in the middle of any code. */
void patches_update(bool is_quiet);
void patches_update_unless_busy(void);
/* For the signal handler, between runs. */
void patches_remove_unwanted(void);
/* Needs the lock. */
void patches_remove_all(void);

static inline void patches_catch_up(void)
{
	if (runtime.plan->patch_count &&
	    (LOAD(runtime.plan->patch_generation) != runtime.patch_generation ||
	     LOAD(runtime.process->modules_changed) != runtime.patched_modules))
		patches_update_unless_busy();
}

bool patches_need_traps(void);
/* Whether an expression that this process evaluates may read beyond its stack and its module. */
bool patches_follow_pointers(void);
/* If the trap was ours, sends the thread on to its trampoline. */
bool patches_divert_trap(ucontext_t *context);

#endif
