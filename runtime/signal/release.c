#include "runtime/signal/release.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/hooks.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/sampler.h"

#include <sys/mman.h>

/* GDB looks for it in the symbol table. It is hidden, so that it cannot stand in for
 * the program's own. GDB itself links trampolines into the list. */
struct jit_descriptor __jit_debug_descriptor = { .version = 1 };

static void move_over(const void *from, const void *to, size_t size)
{
	if (SYSCALL(mremap, from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) < 0)
		SYSCALL(munmap, from, size);
}

void segment_replace(struct coz_shared *shared, const struct coz_plan *plan)
{
	/* Macros keep the addresses of their counters. */
	for (int i = 0; i < COZ_MAX_MACRO_POINTS && runtime.shared->macro_points[i].state; i++)
		if (shared->macro_points[i].state == COZ_SLOT_FREE)
			shared->macro_points[i] = runtime.shared->macro_points[i];
	move_over(shared, runtime.shared, sizeof *shared);
	move_over(plan, runtime.plan, sizeof *plan);
}

void process_replace(struct coz_process *process)
{
	if (runtime.process)
		move_over(process, runtime.process, sizeof *process);
	else
		runtime.process = process;
}

static void *map_blank(size_t size)
{
	const long address = SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	SYSCALL(madvise, address, size, MADV_DONTDUMP);
	return address < 0 ? NULL : (void *)address;
}

static void give_signal_back(void)
{
	const struct sigaction *wanted = &program_actions[COZ_SIGNAL];
	struct {
		void *handler;
		uint64_t flags;
		void *restorer;
		uint64_t mask;
	} action = { 0 };

	runtime.signals = 0;
	if (SYSCALL(rt_sigaction, COZ_SIGNAL, 0, &action, sizeof action.mask) != 0 ||
	    action.handler != handle_signal)
		return;
	action.handler = wanted->sa_handler;
	action.flags = (unsigned)wanted->sa_flags | ARCH_HAS_RESTORER;
	action.mask = wanted->sa_mask.__val[0];
	SYSCALL(rt_sigaction, COZ_SIGNAL, &action, 0, sizeof action.mask);
}

enum coz_outcome release_process(void)
{
	if (!runtime.signals)
		return COZ_DONE;
	if (!patches_try_lock())
		return COZ_BUSY;

	struct coz_shared *shared = map_blank(sizeof *shared);
	const struct coz_plan *plan = map_blank(sizeof *plan);
	struct coz_process *process = map_blank(sizeof *process);

	runtime.is_attached = false;
	patches_remove_all();
	hooks_remove_all();
	for (struct thread *thread = runtime.threads; thread; thread = thread->next)
		sampler_stop(thread);
	give_signal_back();
	runtime.process->has_left = true;
	if (shared && plan)
		segment_replace(shared, plan);
	if (process)
		process_replace(process);
	__jit_debug_descriptor.first = 0;
	arenas_retire();
	runtime.module_count = 0;
	patches_unlock();
	return COZ_DONE;
}
