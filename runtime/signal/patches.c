#include "runtime/signal/patches.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/lock.h"
#include "runtime/signal/modules.h"

#include <linux/membarrier.h>
#include <string.h>

static struct lock lock;
static atomic_int unloading;
/* The write under way, for a child that is forked in the middle of it. */
static struct {
	uint8_t *volatile site;
	const uint8_t *bytes;
	size_t size;
} writing;

void patches_lock(void)
{
	lock_take(&lock);
}

/* The loader's own word covers a dlclose that passed no wrapper. */
static bool may_be_unloading(void)
{
	return unloading || _r_debug.r_state == RT_DELETE;
}

bool patches_try_lock(void)
{
	if (!lock_try(&lock))
		return false;
	if (!may_be_unloading())
		return true;
	patches_unlock();
	return false;
}

void patches_unlock(void)
{
	lock_drop(&lock);
}

void patches_begin_unloading(void)
{
	patches_lock();
	unloading++;
	patches_unlock();
}

/* A fork in a destructor has cleared the count. */
void patches_end_unloading(void)
{
	patches_lock();
	unloading -= unloading > 0;
	patches_unlock();
}

/* Makes every other core fetch its instructions anew. */
static void synchronise_cores(void)
{
	if (SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0) != 0 &&
	    SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0) == 0)
		SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0);
}

/* A thread that comes by meanwhile spins on the first two bytes. */
static bool write_site(uint8_t *site, const uint8_t *bytes, size_t size, bool is_quiet)
{
	static uint8_t copy[COZ_MAX_PATCH_SIZE];

	writing.bytes = memmove(copy, bytes, size);
	writing.size = size;
	writing.site = site;
	if (!code_set_writable((uintptr_t)site, size, true)) {
		writing.site = NULL;
		return false;
	}
	if (is_quiet || size == 1) {
		for (size_t i = 0; i < size; i++)
			((volatile uint8_t *)site)[i] = bytes[i];
	} else {
		arch_store_two_bytes(site, ARCH_JUMP_TO_SELF);
		synchronise_cores();
		for (size_t i = 2; i < size; i++)
			((volatile uint8_t *)site)[i] = bytes[i];
		synchronise_cores();
		arch_store_two_bytes(site, bytes);
	}
	code_set_writable((uintptr_t)site, size, false);
	writing.site = NULL;
	return true;
}

void patches_in_forked_child(void)
{
	lock = (struct lock){ 0 };
	unloading = 0;
	if (writing.site)
		write_site(writing.site, writing.bytes, writing.size, true);
}

static size_t size_written(const struct coz_patch *patch)
{
	return patch->form == COZ_PATCH_TRAP ? 1 : patch->size;
}

static bool is_applied(const struct coz_patch *patch, const struct coz_loaded_module *loaded)
{
	const uint8_t *site = (const uint8_t *)(loaded->bias + patch->address);
	uint8_t diverted[COZ_MAX_PATCH_SIZE];
	/* A breakpoint of GDB's may lie on top. */
	const bool is_covered = runtime.plan->debugged && site[0] == COZ_TRAP_BYTE;

	coz_patch_site(patch, loaded, diverted);
	return loaded->arena &&
	       memcmp(site + is_covered, diverted + is_covered, patch->size - is_covered) == 0;
}

static bool apply(const struct coz_patch *patch, struct coz_loaded_module *loaded, bool is_quiet)
{
	uint8_t *site = (uint8_t *)(loaded->bias + patch->address);
	uint8_t diverted[COZ_MAX_PATCH_SIZE];

	if ((patch->needs_quiet && !is_quiet) || (patch->fakes_call && arch_has_shadow_stack()) ||
	    (patch->form == COZ_PATCH_TRAP && !(runtime.signals & SIGNAL_BIT(SIGTRAP))) ||
	    memcmp(site, patch->original, patch->size) != 0 ||
	    !arena_provide(loaded, (uintptr_t)site) ||
	    patch->arena_offset + patch->code_size > loaded->arena_size / 2)
		return false;

	const uintptr_t trampoline = loaded->arena + patch->arena_offset;

	if (!code_set_writable(trampoline, patch->code_size, true))
		return false;
	coz_patch_trampoline(patch, runtime.plan->code, loaded, (uint8_t *)trampoline);
	code_set_writable(trampoline, patch->code_size, false);
	coz_patch_site(patch, loaded, diverted);
	return write_site(site, diverted, size_written(patch), is_quiet);
}

static bool was_refused(uint32_t index)
{
	const struct coz_process *process = runtime.process;

	for (uint32_t i = 0; i < smaller(process->refusal_count, COZ_MAX_REFUSALS); i++)
		if (process->refusals[i] == index)
			return true;
	return false;
}

static void refuse(uint32_t index)
{
	struct coz_process *process = runtime.process;
	const uint32_t count = process->refusal_count;

	if (count >= COZ_MAX_REFUSALS) {
		trouble(COZ_TROUBLE_REFUSALS);
		return;
	}
	process->refusals[count] = index;
	process->refusal_count = count + 1;
	process->modules_changed++;
}

static bool is_wanted(const struct coz_patch *patch)
{
	return patch->enabled && (!runtime.is_load || patch->is_for_load) &&
	       (!patch->only_image || patch->only_image == runtime.image);
}

enum change { APPLY_WANTED, REMOVE_UNWANTED, REMOVE_ALL };

static void update_each(enum change change, bool is_quiet)
{
	const uint32_t count = runtime.plan->patch_count;
	const bool wanted = change == APPLY_WANTED;
	struct coz_loaded_module *loaded = NULL;
	uint32_t module = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct coz_patch *patch = &runtime.plan->patches[i];

		if (patch->module != module && (loaded = module_loaded(patch->module)) &&
		    !module_is_at(loaded, loaded->bias + patch->address))
			loaded = NULL;
		module = patch->module;
		if (!loaded || (change != REMOVE_ALL && is_wanted(patch) != wanted) ||
		    is_applied(patch, loaded) == wanted)
			continue;

		uint8_t *site = (uint8_t *)(loaded->bias + patch->address);

		if (wanted && !was_refused(i) && !apply(patch, loaded, is_quiet))
			refuse(i);
		/* Traps stay: another patch may share the byte, and a stale one only costs time. */
		else if (!wanted && site[0] != COZ_TRAP_BYTE)
			write_site(site, patch->original, patch->size, is_quiet);
	}
}

void patches_update(bool is_quiet)
{
	const uint32_t generation = runtime.plan->patch_generation;
	const uint32_t modules = runtime.process->modules_changed;

	if (may_be_unloading() || !runtime.plan->sampling || !runtime.signals ||
	    (generation == runtime.patch_generation && modules == runtime.patched_modules))
		return;
	update_each(REMOVE_UNWANTED, is_quiet);
	update_each(APPLY_WANTED, is_quiet);
	runtime.patch_generation = generation;
	runtime.patched_modules = modules;
}

void patches_remove_unwanted(void)
{
	static uint32_t done;
	const uint32_t generation = runtime.plan->patch_generation;

	if (generation == done || !patches_try_lock())
		return;
	update_each(REMOVE_UNWANTED, false);
	done = generation;
	patches_unlock();
}

void patches_remove_all(void)
{
	update_each(REMOVE_ALL, false);
}

void patches_update_unless_busy(void)
{
	if (!patches_try_lock())
		return;
	patches_update(false);
	patches_unlock();
}

bool patches_need_traps(void)
{
	for (uint32_t i = 0; i < runtime.plan->patch_count; i++)
		if (runtime.plan->patches[i].form == COZ_PATCH_TRAP &&
		    is_wanted(&runtime.plan->patches[i]))
			return true;
	return false;
}

bool patches_follow_pointers(void)
{
	for (uint32_t i = 0; i < runtime.plan->patch_count; i++) {
		const struct coz_patch *patch = &runtime.plan->patches[i];

		if (patch->follows_pointers && is_wanted(patch) && module_loaded(patch->module))
			return true;
	}
	return false;
}

bool patches_divert_trap(ucontext_t *context)
{
	const uintptr_t site = arch_pc(context) - 1;

	/* Traps are planned last. */
	for (uint32_t i = runtime.plan->patch_count; i--;) {
		const struct coz_patch *patch = &runtime.plan->patches[i];

		if (patch->form != COZ_PATCH_TRAP || (patch->address ^ site) % PAGE)
			continue;

		const struct coz_loaded_module *loaded = module_loaded(patch->module);

		if (loaded && loaded->arena && loaded->bias + patch->address == site &&
		    *(const uint8_t *)(loaded->arena + patch->arena_offset)) {
			arch_set_pc(context, loaded->arena + patch->arena_offset);
			return true;
		}
	}
	return false;
}
