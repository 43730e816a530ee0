/* dlopen cannot be wrapped, since it goes by its caller's address. But a library's
 * code is nearly always reached through dlsym, so that is the moment to look. */
#include "runtime/wrap/loader.h"

#include "runtime/attach/got.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/hooks.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/patches.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/single_threaded.h>

static _Atomic uint64_t loads_seen;

/* A child inherits the lock of dl_iterate_phdr as it was. So we never hold it across a fork,
 * and in case another thread did, the child leaves it alone until it has loaded something. */
static atomic_int listing, forking;
static const struct link_map *last_at_fork;
/* Not 0 while this thread looks at the modules, or forks. */
static THREAD_LOCAL int is_busy;

/* An address in each module, by which to tell later whether it is still there. */
static uintptr_t landmarks[COZ_MAX_PROCESS_MODULES];

static int list_module(struct dl_phdr_info *module, size_t size, void *loads)
{
	const ElfW(Phdr) *first = module->dlpi_phdr;

	(void)size;
	*(uint64_t *)loads = module->dlpi_adds;
	if (module->dlpi_adds == loads_seen)
		return 1;
	while (first < module->dlpi_phdr + module->dlpi_phnum - 1 && first->p_type != PT_LOAD)
		first++;

	const uintptr_t header = module->dlpi_addr + (first->p_vaddr & -(uintptr_t)PAGE);
	const uint32_t number =
		module_number((const ElfW(Ehdr) *)header, module->dlpi_addr, module->dlpi_name);

	/* The signal handler may patch a module, and give it an arena, once it is announced. */
	patches_lock();
	module_announce(number, module->dlpi_addr);
	patches_unlock();

	struct coz_loaded_module *loaded = number ? module_loaded(number) : NULL;

	if (!loaded || loaded->bias != module->dlpi_addr)
		return 0;
	if (runtime.is_attached && landmarks[loaded - runtime.modules] != header)
		got_hook(module);
	landmarks[loaded - runtime.modules] = header;
	/* A tracer patches a stopped process, which cannot make room then. */
	if (runtime.plan->debugged || runtime.is_attached) {
		patches_lock();
		arena_provide(loaded, header);
		patches_unlock();
	}
	return 0;
}

/* Bounded, as the other side may be waiting for a lock that this thread holds. */
static void wait_briefly_for(const atomic_int *count)
{
	const struct timespec moment = timespec_of(MICROSECONDS(100));

	for (int turn = 0; *count > 0 && turn < 500; turn++)
		SYSCALL(nanosleep, &moment, 0);
}

static bool may_have_inherited_lock(void)
{
	return last_at_fork && !last_at_fork->l_next;
}

/* The loader unmaps nothing meanwhile. */
static void visit_modules(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
	listing++;
	for (int turn = 0; forking > 0 && turn < 2; turn++) {
		listing--;
		wait_briefly_for(&forking);
		listing++;
	}
	dl_iterate_phdr(visit, data);
	listing--;
}

void loader_list_modules(void)
{
	uint64_t loads = 0;

	if (may_have_inherited_lock())
		return;
	visit_modules(list_module, &loads);
	loads_seen = loads;
}

void loader_before_fork(void)
{
	is_busy++;
	forking++;
	if (!__libc_single_threaded)
		wait_briefly_for(&listing);
}

void loader_after_fork(bool in_child)
{
	is_busy--;
	forking--;
	if (!in_child || __libc_single_threaded)
		return;
	forking = listing = 0;
	for (last_at_fork = _r_debug.r_map; last_at_fork && last_at_fork->l_next;)
		last_at_fork = last_at_fork->l_next;
}

void loader_forget_modules(void)
{
	loads_seen = 0;
	last_at_fork = NULL;
	memset(landmarks, 0, sizeof landmarks);
}

static void wait_for_controller(void)
{
	struct coz_process *process = runtime.process;
	const struct timespec interval = timespec_of(MILLISECONDS(100));
	const uint32_t changes = process->modules_changed;
	uint32_t seen;

	if (process->modules_seen >= changes || !runtime.plan->hold)
		return;
	runtime.shared->doorbell++;
	SYSCALL(futex, &runtime.shared->doorbell, FUTEX_WAKE, 1);
	while ((seen = process->modules_seen) < changes && runtime.plan->hold && controller_lives())
		SYSCALL(futex, &process->modules_seen, FUTEX_WAIT, seen, &interval);
}

void loader_place_points(void)
{
	/* A refused patch brings a second plan, and that may be refused too. */
	for (int round = 0; round < 3; round++) {
		wait_for_controller();
		/* A trap could never be taken out again. */
		if (__libc_single_threaded && !runtime.is_attached && patches_need_traps())
			signals_take(SIGTRAP, handle_trap);
		patches_lock();
		patches_update(__libc_single_threaded);
		patches_unlock();
		if (runtime.process->modules_seen >= runtime.process->modules_changed)
			break;
	}
}

void *loader_before_dlsym(void)
{
	const int saved_errno = errno;

	/* Only once the main thread is set up: before that, we are the caller. */
	if (this_thread && !is_busy && controller_lives() &&
	    (runtime.plan->hold || runtime.plan->debugged || runtime.is_attached)) {
		is_busy++;
		loader_list_modules();
		loader_place_points();
		is_busy--;
	}
	errno = saved_errno;
	return real_dlsym();
}

static int forget_unloaded(struct dl_phdr_info *any, size_t size, void *data)
{
	(void)any, (void)size, (void)data;
	patches_lock();
	for (uint32_t i = 0; i < loaded_count(); i++) {
		struct coz_loaded_module *loaded = &runtime.modules[i];

		if (loaded->module && landmarks[i] && !module_is_at(loaded, landmarks[i])) {
			arena_release(loaded);
			landmarks[i] = 0;
			*loaded = (struct coz_loaded_module){ 0 };
			module_publish(loaded);
		}
	}
	hooks_forget_unloaded();
	patches_end_unloading();
	patches_unlock();
	return 1;
}

EXPORT int dlclose(void *handle)
{
	if (!runtime.shared || runtime.is_confined)
		return REAL(dlclose)(handle);

	const bool avoids_lock = may_have_inherited_lock();

	last_at_fork = NULL;
	patches_begin_unloading();

	const int result = REAL(dlclose)(handle);

	/* Another thread's dlclose must not unmap what is being read. */
	if (avoids_lock)
		forget_unloaded(NULL, 0, NULL);
	else
		visit_modules(forget_unloaded, NULL);
	return result;
}
