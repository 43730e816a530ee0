#include "runtime/glibc/process.h"

#include "runtime/clock/steps.h"
#include "runtime/join.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/release.h"
#include "runtime/slot.h"
#include "runtime/visit.h"
#include "runtime/wrap/loader.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

void coz_runtime_ready(void);
void coz_runtime_exit(void);

/* GDB stops at these two; see abi.h. */
EXPORT __attribute__((noinline)) void coz_runtime_ready(void)
{
	__asm__ volatile("");
}

EXPORT __attribute__((noinline)) void coz_runtime_exit(void)
{
	__asm__ volatile("nop; nop");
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

	slot_claim_in_child();
	threads_in_forked_child();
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

static void use_vdso_clock(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (vdso)
		wall_time_use(dlvsym(vdso, ARCH_VDSO_CLOCK));
}

bool process_enter(struct coz_shared *shared)
{
	static bool is_prepared;

	if (!threads_start() || !slot_claim(shared))
		return false;
	runtime.patch_generation = runtime.patched_modules = 0;
	if (!is_prepared) {
		runtime.signal_frame_size = sysconf(_SC_MINSIGSTKSZ);
		use_vdso_clock();
		module_learn_executable();
		arena_use_helpers(visit_prepare(), 0);
		pthread_atfork(before_fork, in_parent, in_forked_child);
	}
	is_prepared = true;
	signals_take(COZ_SIGNAL, handle_signal);
	runtime.shared = shared;
	slot_note_address_limit();
	return true;
}

static void start_profiling(const char *ticket)
{
	struct coz_shared *shared;

	runtime.is_load = getenv(COZ_LOAD_VARIABLE);
	if (!(shared = join_session(ticket)) || !process_enter(shared))
		return;
	loader_list_modules();
	slot_publish();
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
