/* The life of a profiled process: start, fork and exit. */
#include "runtime/session.h"
#include "runtime/signal/modules.h"
#include "runtime/thread_pool.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void coz_runtime_ready(void);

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

		memset(process, 0, offsetof(struct coz_process, modules));
		process->pid = runtime.pid = (int)SYSCALL(getpid, 0);
		process->is_load = runtime.is_load;
		process->serial = process->image = ++shared->last_serial;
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

static int announce_module(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD) {
			const uintptr_t header = module->dlpi_addr + (segment->p_vaddr & -4096UL);

			module_announce(module_number((const ElfW(Ehdr) *)header, module->dlpi_addr,
						      module->dlpi_name),
					module->dlpi_addr);
			break;
		}
	}
	return 0;
}

/* Holds the program while the controller finds its points in new modules. */
static void wait_for_controller(void)
{
	struct coz_process *process = runtime.process;
	const struct timespec interval = timespec_of(MILLISECONDS(100));
	const uint32_t changes = process->modules_changed;
	uint32_t seen;

	runtime.shared->doorbell++;
	SYSCALL(futex, &runtime.shared->doorbell, FUTEX_WAKE, 1);
	while ((seen = process->modules_seen) < changes && runtime.plan->hold && controller_lives())
		SYSCALL(futex, &process->modules_seen, FUTEX_WAIT, seen, &interval);
}

/* The parent may be gone, and its slot reused, before the child runs. */
static THREAD_LOCAL uint64_t forking_image;

static void before_fork(void)
{
	wait_wake(current_thread(), 1, 0);
	forking_image = runtime.shared ? runtime.process->image : 0;
}

static void in_forked_child(void)
{
	const struct coz_process *parent = runtime.process;

	if (!runtime.shared)
		return;

	/* No signal of ours can arrive yet: a child inherits no timer. */
	struct coz_process *process = claim_process(runtime.shared);

	if (process) {
		const uint32_t count = smaller(parent->module_count, COZ_MAX_PROCESS_MODULES);

		memmove(process->modules, parent->modules, count * sizeof *process->modules);
		process->module_count = count;
		process->modules_changed = 1;
		process->inherited_modules = count;
		process->image = forking_image;
		runtime.process = process;
		publish_process();
	} else {
		runtime.shared = NULL;
	}
	threads_restart();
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
	signals_install_handler();
	runtime.shared = shared;
	dl_iterate_phdr(announce_module, NULL);
	publish_process();
	pthread_atfork(before_fork, NULL, in_forked_child);
	wait_for_controller();
	coz_runtime_ready();
	thread_adopt();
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
