#include "runtime/slot.h"

#include "runtime/signal/release.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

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

bool slot_claim(struct coz_shared *shared)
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
		process->host = runtime.host;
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

void slot_publish(void)
{
	runtime.shared->process_states[runtime.slot] = COZ_SLOT_READY;
}

void slot_claim_in_child(void)
{
	/* No signal of ours can arrive yet: a child inherits no timer. */
	if (runtime.signals && slot_claim(runtime.shared)) {
		struct coz_process *process = runtime.process;
		const uint32_t count = loaded_count();

		memcpy(process->modules, runtime.modules, count * sizeof *process->modules);
		process->module_count = process->inherited_modules = count;
		process->modules_changed = runtime.patched_modules = 1;
		slot_publish();
	} else if (runtime.signals) {
		runtime.shared = NULL;
	}
}

/* What we map counts against it, though little of that is ever used. */
void slot_note_address_limit(void)
{
	struct rlimit limit = { 0 };

	if (SYSCALL(prlimit64, 0, RLIMIT_AS, 0, &limit) == 0 && limit.rlim_cur < UINT64_C(4) << 30)
		trouble(COZ_TROUBLE_ADDRESS_SPACE);
}

void controller_ring(void)
{
	runtime.shared->doorbell++;
	SYSCALL(futex, &runtime.shared->doorbell, FUTEX_WAKE, 1);
}

bool controller_is_awake(void)
{
	return controller_lives() && wall_time() < runtime.plan->heartbeat + MILLISECONDS(200);
}

/* Even with no point to place, there may be taps. */
static bool is_held(void)
{
	return runtime.plan->hold || HOST_IS_BARE;
}

void slot_await_controller(void)
{
	struct coz_process *process = runtime.process;
	const struct timespec interval = timespec_of(MILLISECONDS(50));
	const uint32_t changes = process->modules_changed;
	uint32_t seen;

	if (process->modules_seen >= changes || !is_held())
		return;
	controller_ring();
	while ((seen = process->modules_seen) < changes && is_held() && controller_is_awake())
		SYSCALL(futex, &process->modules_seen, FUTEX_WAIT, seen, &interval);
}
