/* The ways in, and the way out. */
#include "runtime/bare/bare.h"

#include "runtime/join.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/release.h"
#include "runtime/slot.h"
#include "runtime/thread_pool.h"

EXPORT struct coz_bare_orders coz_bare_orders;

int coz_runtime_adopt(int blocks_signal);
int coz_runtime_release(void);

/* Everything is hidden, so each relocation only adds our address. */
static void relocate(void)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	extern ElfW(Dyn) own_dynamic[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));
	uint64_t values[DT_RELASZ + 1] = { 0 };

	for (const ElfW(Dyn) *entry = own_dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag <= DT_RELASZ)
			values[entry->d_tag] = entry->d_un.d_val;

	const ElfW(Rela) *list = (const void *)(__ehdr_start + values[DT_RELA]);

	for (size_t i = 0; i < values[DT_RELASZ] / sizeof *list; i++)
		*(volatile uintptr_t *)((uintptr_t)__ehdr_start + list[i].r_offset) =
			(uintptr_t)__ehdr_start + list[i].r_addend;
}

static bool prepare(void)
{
	static bool is_prepared;

	if (is_prepared)
		return true;
	relocate();
	runtime.host = coz_bare_orders.host;
	runtime.signal_frame_size = coz_bare_orders.signal_frame_size;
	if (is_go() && !go_prepare())
		return false;
	arena_use_helpers(visit_prepare(), (uintptr_t)arch_go_entry);
	foreign_walker = walk_bare;
	module_learn_executable();
	return is_prepared = true;
}

static enum coz_outcome enter(void)
{
	struct coz_shared *shared;

	if (!prepare())
		return COZ_NO_ROOM;
	if (!(shared = join_session(coz_bare_orders.ticket)))
		return COZ_NO_CONTROLLER;
	threads_prepare();
	runtime.image = runtime.patch_generation = runtime.patched_modules = 0;
	runtime.is_load = coz_bare_orders.is_load;
	runtime.is_attached = coz_bare_orders.is_attached;
	runtime.is_released = false;
	if (!slot_claim(shared))
		return COZ_NO_ROOM;
	signals_take(HOST_SIGNAL, handle_signal);
	runtime.shared = shared;
	slot_note_address_limit();
	threads_rejoin();
	mappings_read();
	slot_publish();
	return COZ_DONE;
}

void place_points(bool is_quiet)
{
	/* A refused patch brings a second plan, and that may be refused too. */
	for (int round = 0; round < 3; round++) {
		slot_await_controller();
		patches_lock();
		patches_update(is_quiet);
		patches_unlock();
		if (runtime.process->modules_seen >= runtime.process->modules_changed)
			break;
	}
}

void bare_begin(void)
{
	if (enter() != COZ_DONE)
		return;
	place_points(coz_bare_orders.is_alone);
	thread_adopt(0);
}

EXPORT int coz_bare_attach(void)
{
	if (runtime.signals && controller_lives())
		return COZ_TAKEN;
	if (release_process() != COZ_DONE || thread_pool_is_busy())
		return COZ_BUSY;

	const enum coz_outcome outcome = enter();

	/* GDB has started it, and a thread that only computes would meet no tap. */
	if (outcome == COZ_DONE && !runtime.is_attached && !this_thread)
		thread_adopt(0);
	return outcome;
}

EXPORT int coz_runtime_adopt(int blocks_signal)
{
	if (this_thread || !runtime.is_attached)
		return COZ_DONE;
	if (thread_pool_is_busy())
		return COZ_BUSY;

	struct thread *thread = thread_adopt(0);

	if (thread)
		thread->believed_blocked = blocks_signal ? signals_kept_open() : 0;
	return thread ? COZ_DONE : COZ_NO_ROOM;
}

EXPORT int coz_runtime_release(void)
{
	return release_process();
}
