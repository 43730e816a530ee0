#include "runtime/process.h"

#include "runtime/clock/steps.h"
#include "runtime/join.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/release.h"
#include "runtime/thread_pool.h"
#include "runtime/visit.h"
#include "runtime/wrap/loader.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern void *__libc_stack_end;

void coz_runtime_ready(void);
void coz_runtime_exit(void);
void __jit_debug_register_code(void);

/* Goes with the descriptor in release.c. */
__attribute__((noinline, used)) void __jit_debug_register_code(void)
{
	__asm__ volatile("nop");
}

/* GDB stops at these two; see abi.h. */
EXPORT __attribute__((noinline)) void coz_runtime_ready(void)
{
	__asm__ volatile("");
}

EXPORT __attribute__((noinline)) void coz_runtime_exit(void)
{
	__asm__ volatile("nop; nop");
}

static uint64_t pid_namespace(void)
{
	struct stat status = { 0 };

	PATH_SYSCALL(stat, newfstatat, "/proc/self/ns/pid", &status);
	return status.st_ino;
}

/* A child has no descriptor for the file, but a copy of a mapping may reach further into it. */
static struct coz_process *map_slot(const struct coz_shared *shared, uint32_t slot)
{
	const size_t before = COZ_LARGEST_PAGE + slot * sizeof(struct coz_process);
	const long copy = SYSCALL(mremap, (uintptr_t)(shared + 1) - COZ_LARGEST_PAGE, 0,
				  before + sizeof(struct coz_process), MREMAP_MAYMOVE);

	if (copy < 0)
		return NULL;
	SYSCALL(munmap, copy, before);
	return (struct coz_process *)(copy + before);
}

/* Leaves it in runtime.process. */
static bool claim_process(struct coz_shared *shared)
{
	for (uint32_t i = 0; i < COZ_MAX_PROCESSES; i++) {
		uint32_t state = COZ_SLOT_FREE;

		if (LOAD(shared->process_states[i]) != state ||
		    !atomic_compare_exchange_strong(&shared->process_states[i], &state,
						    COZ_SLOT_CLAIMED))
			continue;

		struct coz_process *process = map_slot(shared, i);

		if (!process) {
			shared->process_states[i] = COZ_SLOT_FREE;
			break;
		}
		memset(process, 0, offsetof(struct coz_process, refusals));
		process->pid = runtime.pid = (int)SYSCALL(getpid, 0);
		process->is_load = runtime.is_load;
		process->serial = ++shared->last_serial;
		process->image = runtime.image = runtime.image ?: process->serial;
		process->counters = (uintptr_t)shared->counters;
		process->jit_descriptor = (uintptr_t)&__jit_debug_descriptor;
		process->is_attached = runtime.is_attached;
		process->pid_namespace = pid_namespace();
		process->began = wall_time();
		raise_limit(&shared->process_limit, i + 1);
		runtime.slot = i;
		process_replace(process);
		return true;
	}
	shared->troubles[COZ_TROUBLE_PROCESSES]++;
	return false;
}

void process_publish(void)
{
	runtime.shared->process_states[runtime.slot] = COZ_SLOT_READY;
}

static void before_fork(void)
{
	wait_wake(current_thread(), SITE_UNKNOWN, 0);
	loader_before_fork();
	if (current_thread() && !runtime.is_confined)
		steps_before_fork();
}

static void in_parent(void)
{
	loader_after_fork(false);
	wait_after_spawn(current_thread(), true);
}

static void in_forked_child(void)
{
	patches_in_forked_child();
	loader_after_fork(true);
	if (!runtime.shared || runtime.is_confined)
		return;

	/* No signal of ours can arrive yet: a child inherits no timer. */
	if (runtime.signals && claim_process(runtime.shared)) {
		struct coz_process *process = runtime.process;
		const uint32_t count = loaded_count();

		memcpy(process->modules, runtime.modules, count * sizeof *process->modules);
		process->module_count = process->inherited_modules = count;
		process->modules_changed = runtime.patched_modules = 1;
		process_publish();
	} else if (runtime.signals) {
		runtime.shared = NULL;
	}
	threads_restart();
}

static void learn_main_stack(void)
{
	struct rlimit limit = { 0 };

	/* The kernel keeps other mappings at least this far from the top. */
	if (this_thread && SYSCALL(gettid, 0) == runtime.pid &&
	    getrlimit(RLIMIT_STACK, &limit) == 0) {
		this_thread->stack_top =
			larger(this_thread->stack_top, (uintptr_t)__libc_stack_end);
		this_thread->stack_size = smaller(limit.rlim_cur, 8 << 20) / 2;
	}
}

/* What we map counts against it, though little of that is ever used. */
static void note_address_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < UINT64_C(4) << 30)
		trouble(COZ_TROUBLE_ADDRESS_SPACE);
}

static void use_vdso_clock(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (vdso)
		wall_time_use(dlvsym(vdso, ARCH_VDSO_CLOCK));
}

bool process_enter(struct coz_shared *shared)
{
	static bool is_prepared;

	if (!threads_start() || !claim_process(shared))
		return false;
	runtime.patch_generation = runtime.patched_modules = 0;
	if (!is_prepared) {
		runtime.signal_frame_size = sysconf(_SC_MINSIGSTKSZ);
		use_vdso_clock();
		module_learn_executable();
		arena_use_helper(visit_prepare());
		pthread_atfork(before_fork, in_parent, in_forked_child);
	}
	is_prepared = true;
	signals_take(COZ_SIGNAL, handle_signal);
	runtime.shared = shared;
	note_address_limit();
	return true;
}

static void start_profiling(const char *ticket)
{
	struct coz_shared *shared;

	runtime.is_load = getenv(COZ_LOAD_VARIABLE);
	if (!(shared = join_session(ticket)) || !process_enter(shared))
		return;
	loader_list_modules();
	process_publish();
	loader_place_points();
	coz_runtime_ready();
	thread_adopt();
	learn_main_stack();
}

void process_start(void)
{
	static atomic_flag started = ATOMIC_FLAG_INIT;
	const int saved_errno = errno;
	const char *ticket = getenv(COZ_SESSION_VARIABLE);

	if (atomic_flag_test_and_set(&started))
		return;
	real_find_all();
	if (ticket)
		start_profiling(ticket);
	dlerror(); /* a function that this glibc lacks is not the program's error */
	errno = saved_errno;
}

__attribute__((constructor)) static void at_load(void)
{
	process_start();
}

/* Exiting wakes the parent. */
__attribute__((destructor)) static void at_exit(void)
{
	if (!is_profiled_process())
		return;
	wait_exit(current_thread());
	coz_runtime_exit();
}

EXPORT void _exit(int status)
{
	at_exit();
	REAL(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}
