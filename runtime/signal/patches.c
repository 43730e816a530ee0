#include "runtime/signal/patches.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/lock.h"
#include "runtime/signal/modules.h"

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

static bool may_be_unloading(void)
{
	return unloading || host_is_unloading();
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
	arch_write_code(site, bytes, size, is_quiet);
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
	return patch->form == COZ_PATCH_TRAP ? COZ_TRAP_SIZE : patch->size;
}

static bool is_trap(const uint8_t *site)
{
	return memcmp(site, COZ_TRAP, COZ_TRAP_SIZE) == 0;
}

static bool has_trampoline(const struct coz_patch *patch, const struct coz_loaded_module *loaded)
{
	return loaded->arena && coz_patch_fits(patch, loaded) &&
	       *(const uint32_t *)(loaded->arena + patch->arena_offset);
}

static bool is_applied(const struct coz_patch *patch, const struct coz_loaded_module *loaded)
{
	const uint8_t *site = (const uint8_t *)(loaded->bias + patch->address);
	uint8_t diverted[COZ_MAX_PATCH_SIZE];
	/* A breakpoint of GDB's may lie on top. */
	const size_t covered = runtime.plan->debugged && is_trap(site) ? COZ_TRAP_SIZE : 0;

	coz_patch_site(patch, loaded, diverted);
	return has_trampoline(patch, loaded) &&
	       memcmp(site + covered, diverted + covered, patch->size - covered) == 0;
}

static bool apply(const struct coz_patch *patch, struct coz_loaded_module *loaded, bool is_quiet)
{
	uint8_t *site = (uint8_t *)(loaded->bias + patch->address);
	uint8_t diverted[COZ_MAX_PATCH_SIZE];

	if ((patch->needs_quiet && !is_quiet) || (patch->fakes_call && arch_has_shadow_stack()) ||
	    (patch->form == COZ_PATCH_TRAP && !(runtime.signals & SIGNAL_BIT(SIGTRAP))) ||
	    memcmp(site, patch->original, patch->size) != 0 ||
	    !arena_provide(loaded, (uintptr_t)site) || !coz_patch_fits(patch, loaded))
		return false;

	const uintptr_t trampoline = loaded->arena + patch->arena_offset;

	if (!code_set_writable(trampoline, patch->code_size, true))
		return false;
	coz_patch_trampoline(patch, runtime.plan->code, loaded, (uint8_t *)trampoline);
	arch_publish_code((uint8_t *)trampoline, patch->code_size);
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
		/* Traps stay: another patch may share one, and a stale one only costs time. */
		else if (!wanted && !is_trap(site))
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
	const uintptr_t site = arch_pc(context) - ARCH_PAST_TRAP;

	/* Traps are planned last. */
	for (uint32_t i = runtime.plan->patch_count; i--;) {
		const struct coz_patch *patch = &runtime.plan->patches[i];

		if (patch->form != COZ_PATCH_TRAP || (patch->address ^ site) % SMALLEST_PAGE)
			continue;

		const struct coz_loaded_module *loaded = module_loaded(patch->module);

		if (loaded && loaded->bias + patch->address == site &&
		    has_trampoline(patch, loaded)) {
			arch_set_pc(context, loaded->arena + patch->arena_offset);
			return true;
		}
	}
	return false;
}
