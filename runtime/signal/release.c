#include "runtime/signal/release.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/hooks.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/sampler.h"

#include <sys/mman.h>

/* SA_RESTORER, which libc keeps to itself. */
enum { HAS_RESTORER = 0x04000000 };
enum { NO_FILE = -1, WRITABLE = PROT_READ | PROT_WRITE };

void __jit_debug_register_code(void);

/* Goes with the descriptor. */
__attribute__((noinline, used)) void __jit_debug_register_code(void)
{
	__asm__ volatile("nop");
}

/* GDB looks for it in the symbol table. It is hidden, so that it cannot stand in for
 * the program's own. GDB itself links trampolines into the list. */
struct jit_descriptor __jit_debug_descriptor = { .version = 1 };

void *segment_map(const void *place, size_t size, int file, int protection)
{
	const long address = SYSCALL(
		mmap, place, size, protection,
		(place ? MAP_FIXED : 0) |
			(file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED),
		file, 0);

	if (address < 0)
		return NULL;
	/* Dumping would fill in every page of it. */
	SYSCALL(madvise, address, size, MADV_DONTDUMP);
	return (void *)address;
}

bool segment_replace(int shared_file, int plan_file)
{
	struct coz_shared *shared = runtime.shared;
	__typeof__(*shared->macro_points) *kept =
		segment_map(NULL, sizeof shared->macro_points, NO_FILE, WRITABLE);
	int count = 0;

	if (!kept)
		return false;
	/* Macros keep the addresses of their counters. */
	for (; count < COZ_MAX_MACRO_POINTS && shared->macro_points[count].state; count++)
		kept[count] = shared->macro_points[count];

	const bool is_replaced = segment_map(shared, sizeof *shared, shared_file, WRITABLE);

	while (count--)
		if (shared->macro_points[count].state == COZ_SLOT_FREE)
			shared->macro_points[count] = kept[count];
	SYSCALL(munmap, kept, sizeof shared->macro_points);
	return is_replaced && segment_map(runtime.plan, HOST_PLAN_SIZE, plan_file, PROT_READ);
}

void process_replace(struct coz_process *process)
{
	if (!runtime.process)
		runtime.process = process;
	else if (SYSCALL(mremap, process, sizeof *process, sizeof *process,
			 MREMAP_MAYMOVE | MREMAP_FIXED, runtime.process) < 0)
		SYSCALL(munmap, process, sizeof *process);
}

static void give_signal_back(void)
{
	const struct sigaction *wanted = &program_actions[HOST_SIGNAL];
	struct kernel_action action = { 0 };

	if (SYSCALL(rt_sigaction, HOST_SIGNAL, 0, &action, sizeof action.mask) != 0 ||
	    action.handler != handle_signal)
		return;
	action.handler = wanted->sa_sigaction;
	action.restorer = HOST_IS_BARE ? wanted->sa_restorer : action.restorer;
	action.flags =
		(unsigned)wanted->sa_flags | (HOST_IS_BARE ? 0 : action.flags & HAS_RESTORER);
	action.mask = wanted->sa_mask.__val[0];
	SYSCALL(rt_sigaction, HOST_SIGNAL, &action, 0, sizeof action.mask);
}

enum coz_outcome release_process(void)
{
	if (!runtime.signals) {
		if (runtime.is_released)
			give_signal_back();
		return COZ_DONE;
	}
	if (!patches_try_lock())
		return COZ_BUSY;
	runtime.is_attached = false;
	patches_remove_all();
	if (!HOST_IS_BARE)
		hooks_remove_all();
	/* First, so that a thread that is making its timer now deletes it by itself. */
	runtime.is_released = true;
	for (struct thread *thread = runtime.threads; thread; thread = thread->next)
		sampler_stop(thread);
	runtime.signals = 0;
	/* Samples that are on their way would reach the program's own handler. */
	if (!controller_lives() || !program_handles(HOST_SIGNAL))
		runtime.process->keeps_handler = false;
	if (!runtime.process->keeps_handler)
		give_signal_back();
	runtime.process->has_left = true;
	segment_replace(NO_FILE, NO_FILE);
	segment_map(runtime.process, sizeof *runtime.process, NO_FILE, WRITABLE);
	__jit_debug_descriptor.first = 0;
	arenas_retire();
	runtime.module_count = 0;
	patches_unlock();
	return COZ_DONE;
}
