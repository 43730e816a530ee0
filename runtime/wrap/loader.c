/* dlopen cannot be wrapped, since it goes by its caller's address. But a library's
 * code is nearly always reached through dlsym, so that is the moment to look. */
#include "runtime/wrap/loader.h"

#include "runtime/attach/got.h"
#include "runtime/glibc/java.h"
#include "runtime/glibc/modules.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/hooks.h"
#include "runtime/signal/patches.h"
#include "runtime/slot.h"
#include "runtime/wrap/signals.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/single_threaded.h>

/* As of the last listing, under the loader's lock. */
static struct {
	uint64_t loads, unloads;
	size_t modules; /* from the start of the loader's list */
} known;

/* A child inherits the lock of dl_iterate_phdr as it was. So we never hold it across a fork,
 * and in case another thread did, the child leaves it alone until it has loaded something. */
static atomic_int listers, forking;
static const struct link_map *last_at_fork;
/* Not 0 while this thread looks at the modules, or forks. */
static THREAD_LOCAL int is_busy;

/* An address in each module, by which to tell later whether it is still there. */
static uintptr_t landmarks[COZ_MAX_PROCESS_MODULES];

static void forget_unloaded(void)
{
	patches_lock();
	for (uint32_t i = 0; i < loaded_count(); i++) {
		struct coz_loaded_module *loaded = &runtime.modules[i];

		if (loaded->module && landmarks[i] && !module_is_at(loaded, landmarks[i])) {
			landmarks[i] = 0;
			*loaded = (struct coz_loaded_module){ 0 };
			module_publish(loaded);
		}
	}
	hooks_forget_unloaded();
	patches_unlock();
}

/* The signal handler may patch a module, and give it an arena, once it is announced. */
static void take_in(const struct dl_phdr_info *module, const struct module_extent *extent,
		    bool may_be_reloaded)
{
	const uint32_t number = module_number(extent);
	struct coz_loaded_module *loaded = module_loaded(number);

	if (loaded && landmarks[loaded - runtime.modules] == extent->begin && !may_be_reloaded)
		return;
	patches_lock();
	module_announce(number, module->dlpi_addr);
	if ((loaded = module_loaded(number)) && loaded->bias == module->dlpi_addr) {
		landmarks[loaded - runtime.modules] = extent->begin;
		if (runtime.is_attached)
			got_hook(module, extent);
		/* A tracer patches a stopped process, which cannot make room then. */
		if (runtime.plan->debugged || runtime.is_attached)
			arena_provide(loaded, extent->begin);
		module_publish(loaded);
	}
	patches_unlock();
}

struct listing {
	size_t index;
	bool may_be_reloaded;
};

static int list_module(struct dl_phdr_info *module, size_t size, void *data)
{
	struct listing *listing = data;
	struct module_extent extent;

	(void)size;
	if (listing->index == 0) {
		if (module->dlpi_adds == known.loads && module->dlpi_subs == known.unloads)
			return 1;
		if (module->dlpi_subs != known.unloads) {
			forget_unloaded();
			known.modules = 0;
			listing->may_be_reloaded = module->dlpi_adds != known.loads;
		}
		known.loads = module->dlpi_adds;
		known.unloads = module->dlpi_subs;
	}
	if (listing->index++ < known.modules)
		return 0;
	if (!module_survey(module, &extent)) {
		known.loads = 0; /* it is still being loaded, so look again next time */
		return 0;
	}
	take_in(module, &extent, listing->may_be_reloaded);
	known.modules += known.modules == listing->index - 1;
	return 0;
}

/* Bounded, as the other side may be waiting for a lock that this thread holds. */
static bool wait_for_none(const atomic_int *count, int turns)
{
	const struct timespec moment = timespec_of(MICROSECONDS(100));

	while (*count > 0 && turns--)
		SYSCALL(nanosleep, &moment, 0);
	return *count <= 0;
}

static bool may_have_inherited_lock(void)
{
	return last_at_fork && !last_at_fork->l_next;
}

/* The loader unmaps nothing meanwhile. What a fork makes us put off, the next listing sees. */
void loader_list_modules(void)
{
	if (may_have_inherited_lock() || !wait_for_none(&forking, 20))
		return;
	listers++;
	if (forking <= 0)
		dl_iterate_phdr(list_module, &(struct listing){ 0 });
	listers--;
}

void loader_before_fork(void)
{
	is_busy++;
	forking++;
	if (!__libc_single_threaded)
		wait_for_none(&listers, 500);
}

void loader_after_fork(bool in_child)
{
	is_busy--;
	forking--;
	if (!in_child || __libc_single_threaded)
		return;
	forking = listers = 0;
	for (last_at_fork = _r_debug.r_map; last_at_fork && last_at_fork->l_next;)
		last_at_fork = last_at_fork->l_next;
}

void loader_forget_modules(void)
{
	known.loads = known.modules = 0;
	last_at_fork = NULL;
	memset(landmarks, 0, sizeof landmarks);
}

static void take_faults(void)
{
	if (patches_need_traps())
		signals_take(SIGTRAP, handle_fault);
	if (runtime.plan->catches_faults && patches_follow_pointers()) {
		signals_take(SIGSEGV, handle_fault);
		signals_take(SIGBUS, handle_fault);
	}
}

void loader_place_points(void)
{
	/* A refused patch brings a second plan, and that may be refused too. */
	for (int round = 0; round < 3; round++) {
		slot_await_controller();
		/* These could never be given back. */
		if (__libc_single_threaded && !runtime.is_attached)
			take_faults();
		patches_lock();
		patches_update(__libc_single_threaded);
		patches_unlock();
		if (runtime.process->modules_seen >= runtime.process->modules_changed)
			break;
	}
}

dlsym_function *loader_before_dlsym(const void *handle, const char *name)
{
	const int saved_errno = errno;

	/* Only once the main thread is set up: before that, we are the caller. */
	if ((this_thread || runtime.is_attached) && !is_busy && controller_lives() &&
	    (runtime.plan->hold || runtime.plan->debugged || runtime.is_attached)) {
		is_busy++;
		loader_list_modules();
		loader_place_points();
		is_busy--;
	}

	dlsym_function *const look_up = java_before_dlsym(handle, name);

	errno = saved_errno;
	return look_up;
}

EXPORT int dlclose(void *handle)
{
	if (!runtime.shared || runtime.is_confined)
		return REAL(dlclose)(handle);

	const bool avoids_lock = may_have_inherited_lock();

	last_at_fork = NULL;
	patches_begin_unloading();

	const int result = REAL(dlclose)(handle);

	if (avoids_lock)
		forget_unloaded();
	else if (runtime.signals)
		loader_list_modules();
	patches_end_unloading();
	return result;
}
