/* The way in for a process that is already running. */
#include "runtime/attach/got.h"
#include "runtime/attach/spawn.h"
#include "runtime/glibc/java.h"
#include "runtime/join.h"
#include "runtime/signal/release.h"
#include "runtime/slot.h"
#include "runtime/wrap/loader.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <errno.h>

#define CONTROLLER_PATIENCE SECONDS(3)

static bool join(const char *ticket, bool is_starting, struct coz_shared **shared)
{
	const struct timespec moment = timespec_of(MILLISECONDS(5));
	const uint64_t give_up = wall_time() + (is_starting ? CONTROLLER_PATIENCE : 0);

	while (!(*shared = join_session(ticket)))
		if (wall_time() > give_up || SYSCALL(nanosleep, &moment, 0) == -EINVAL)
			return false;
	return true;
}

static int attach(const char *ticket, bool starts_controller)
{
	struct coz_shared *shared;

	/* Traps need the plan that they came with. */
	if (runtime.signals && (controller_lives() || (runtime.signals & FAULTS)))
		return COZ_TAKEN;
	if (release_process() != COZ_DONE)
		return COZ_BUSY;
	got_list_wrappers();
	if ((starts_controller && !spawn_controller(ticket)) ||
	    !join(ticket, starts_controller, &shared))
		return COZ_NO_CONTROLLER;
	runtime.image = 0;
	runtime.is_load = false;
	runtime.is_attached = true;
	runtime.is_released = false;
	if (!process_enter(shared))
		return COZ_NO_ROOM;
	threads_rejoin();
	java_join();
	loader_forget_modules();
	loader_list_modules();
	/* Waits out a dlclose that began before the hooks were in. */
	dladdr(&runtime, &(Dl_info){ 0 });
	loader_list_modules();
	slot_publish();
	return starts_controller ? (int)(LOAD(runtime.plan->controller) & FUTEX_TID_MASK) :
				   COZ_DONE;
}

static uint64_t set_signal_mask(uint64_t mask)
{
	uint64_t before = 0;

	SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
	return before;
}

/* A debugger needs these two to get the thread back. */
#define ALL_BUT_FAULTS (~(SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSEGV)))

EXPORT int coz_runtime_attach(const char *ticket, int starts_controller)
{
	const int saved_errno = errno;
	const uint64_t mask = set_signal_mask(ALL_BUT_FAULTS);
	const int outcome = attach(ticket, starts_controller);

	dlerror(); /* a function that this glibc lacks is not the program's error */
	set_signal_mask(mask);
	errno = saved_errno;
	return outcome;
}

EXPORT int coz_runtime_adopt(int blocks_signal)
{
	return thread_adopt_anywhere(blocks_signal);
}

EXPORT int coz_runtime_release(void)
{
	return release_process();
}
