/* The life of a profiled process: start, fork and exit. */
#include "runtime/session.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"
#include "runtime/thread_pool.h"
#include "runtime/wrap/loader.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"
#include "runtime/x86_64/visit.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

extern void *__libc_stack_end;

void coz_runtime_ready(void);
void __jit_debug_register_code(void);

/* GDB looks for these two in the symbol table. They are hidden, so that they cannot
 * stand in for the program's own. GDB itself links trampolines into the list. */
struct {
	uint32_t version, action;
	uint64_t relevant, first;
} __jit_debug_descriptor = { .version = 1 };

__attribute__((noinline, used)) void __jit_debug_register_code(void)
{
	__asm__ volatile("nop");
}

/* GDB stops here; see COZ_READY_FUNCTION. */
EXPORT __attribute__((noinline)) void coz_runtime_ready(void)
{
	__asm__ volatile("");
}

static struct coz_process *claim_process(struct coz_shared *shared)
{
	for (uint32_t i = 0; i < COZ_MAX_PROCESSES; i++) {
		uint32_t state = COZ_SLOT_FREE;

		if (LOAD(shared->process_states[i]) != state ||
		    !atomic_compare_exchange_strong(&shared->process_states[i], &state,
						    COZ_SLOT_CLAIMED))
			continue;

		struct coz_process *process = &shared->processes[i];

		memset(process, 0, offsetof(struct coz_process, refusals));
		process->pid = runtime.pid = (int)SYSCALL(getpid, 0);
		process->is_load = runtime.is_load;
		process->serial = ++shared->last_serial;
		process->image = runtime.image = runtime.image ?: process->serial;
		process->counters = (uintptr_t)shared->counters;
		process->jit_descriptor = (uintptr_t)&__jit_debug_descriptor;
		process->began = wall_time();
		raise_limit(&shared->process_limit, i + 1);
		return process;
	}
	shared->troubles[COZ_TROUBLE_PROCESSES]++;
	return NULL;
}

static void publish_process(void)
{
	runtime.shared->process_states[runtime.process - runtime.shared->processes] =
		COZ_SLOT_READY;
}

static void before_fork(void)
{
	wait_wake(current_thread(), 1, 0);
	patches_lock();
}

static void in_forked_child(void)
{
	patches_unlock();
	if (!runtime.shared)
		return;

	/* No signal of ours can arrive yet: a child inherits no timer. */
	struct coz_process *process = claim_process(runtime.shared);

	if (process) {
		const uint32_t count = smaller(runtime.module_count, COZ_MAX_PROCESS_MODULES);

		memcpy(process->modules, runtime.modules, count * sizeof *process->modules);
		process->module_count = process->inherited_modules = count;
		process->modules_changed = runtime.patched_modules = 1;
		runtime.process = process;
		publish_process();
	} else {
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

static void use_vdso_clock(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (vdso)
		wall_time_use(dlvsym(vdso, "__vdso_clock_gettime", "LINUX_2.6"));
}

static void start_profiling(const char *session)
{
	struct coz_shared *shared;

	if (!session_join(session, &shared, &runtime.plan) || !threads_start())
		return;
	use_vdso_clock();
	runtime.is_load = getenv(COZ_LOAD_VARIABLE);
	runtime.process = claim_process(shared);
	if (!runtime.process)
		return;
	module_learn_executable();
	signals_take(COZ_SIGNAL, handle_signal);
	runtime.shared = shared;
	arena_use_helper(visit_prepare());
	loader_list_modules();
	publish_process();
	pthread_atfork(before_fork, patches_unlock, in_forked_child);
	loader_place_points();
	coz_runtime_ready();
	thread_adopt();
	learn_main_stack();
}

void process_start(void)
{
	static atomic_flag started = ATOMIC_FLAG_INIT;
	const int saved_errno = errno;
	const char *session = getenv(COZ_SESSION_VARIABLE);

	if (atomic_flag_test_and_set(&started))
		return;
	real_find_all();
	if (session)
		start_profiling(session);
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
	if (is_profiled_process())
		wait_exit(current_thread());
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
