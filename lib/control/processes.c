#include "lib/control/processes.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/linux/proc.h"
#include "lib/symbols/paths.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

static void free_process(struct process *process)
{
	munmap(process->shared, sizeof *process->shared);
	CLEAR(&process->modules);
	CLEAR(&process->refusals);
	perf_map_clear(&process->perf_map);
	free(process);
}

static void retire(struct processes *processes, size_t index)
{
	struct coz_shared *shared = processes->segment->shared;
	struct process *process = processes->list.items[index];
	const uint32_t limit = shared->thread_limit;

	for (uint32_t i = 0; i < MIN(limit, COZ_MAX_THREADS); i++) {
		if (shared->thread_owners[i] == process->slot + 1) {
			shared->threads[i].tid = 0;
			shared->threads[i].sleep_began = 0;
			shared->thread_owners[i] = 0;
		}
	}
	shared->process_states[process->slot] = COZ_SLOT_FREE;
	processes->by_slot[process->slot] = NULL;
	processes->list.items[index] = processes->list.items[--processes->list.count];
	free_process(process);
}

static pid_t locate(const struct segment *segment, pid_t own_pid, uint64_t namespace)
{
	if (namespace == pid_namespace_of(getpid()) ||
	    (!namespace && segment_is_mapped_by(segment, own_pid)))
		return own_pid;

	AUTO_FREE pid_list all = all_processes();

	EACH (pid, &all)
		if ((!namespace || pid_namespace_of(*pid) == namespace) &&
		    innermost_id(*pid) == own_pid && segment_is_mapped_by(segment, *pid))
			return *pid;
	return 0;
}

pid_t process_thread(const struct process *process, pid_t own_tid)
{
	AUTO_FREE char *path = text_format("/proc/%d/task/%d", process->pid, own_tid);

	if (process->pid == process->own_pid)
		return access(path, F_OK) == 0 ? own_tid : 0;

	AUTO_FREE pid_list threads = threads_of(process->pid);

	EACH (tid, &threads)
		if (innermost_id(*tid) == own_tid)
			return *tid;
	return 0;
}

static void admit(struct processes *processes, uint32_t slot)
{
	struct coz_process *shared = segment_map_process(processes->segment, slot);
	struct process *process = NEW(struct process);

	*process = (struct process){ .slot = slot,
				     .shared = shared,
				     .own_pid = shared->pid,
				     .is_attached = shared->is_attached,
				     .host = shared->host,
				     .serial = shared->serial,
				     .image = shared->image,
				     .began = shared->began,
				     .is_load = shared->is_load,
				     .counters = shared->counters,
				     .jit_descriptor = shared->jit_descriptor,
				     .inherited_modules = shared->inherited_modules };
	process->pid = locate(processes->segment, process->own_pid, shared->pid_namespace);
	PUSH(&processes->list, process);
	processes->by_slot[slot] = process;
	processes->seen++;
	/* After an exec the same pid has two slots. */
	for (size_t i = 0; i + 1 < processes->list.count; i++) {
		const struct process *other = processes->list.items[i];

		if (process->pid && other->pid == process->pid) {
			retire(processes,
			       other->serial < process->serial ? i : processes->list.count - 1);
			break;
		}
	}
}

static void read_modules(struct process *process)
{
	const struct coz_process *shared = process->shared;
	const uint32_t changes = shared->modules_changed;
	const uint32_t count = shared->module_count, refusals = shared->refusal_count;

	if (changes == process->modules_changed)
		return;
	process->modules_changed = changes;
	process->modules.count = 0;
	process->is_held = true;
	for (uint32_t i = 0; i < MIN(count, COZ_MAX_PROCESS_MODULES); i++)
		PUSH(&process->modules, shared->modules[i]);
	for (size_t i = process->refusals.count; i < MIN(refusals, COZ_MAX_REFUSALS); i++)
		PUSH(&process->refusals, shared->refusals[i]);
}

bool processes_update(struct processes *processes)
{
	const struct coz_shared *shared = processes->segment->shared;
	const uint32_t limit = shared->process_limit;
	bool has_news = false;

	for (uint32_t slot = 0; slot < MIN(limit, COZ_MAX_PROCESSES); slot++)
		if (!processes->by_slot[slot] && shared->process_states[slot] == COZ_SLOT_READY)
			admit(processes, slot);
	EACH (process, &processes->list) {
		read_modules(*process);
		has_news |= (*process)->is_held;
	}
	return has_news;
}

void processes_release(struct processes *processes)
{
	EACH (process, &processes->list) {
		struct coz_process *shared = (*process)->shared;

		if (!(*process)->is_held)
			continue;
		(*process)->is_held = false;
		shared->modules_seen = (*process)->modules_changed;
		futex_wake_all(&shared->modules_seen);
	}
}

void processes_sweep(struct processes *processes)
{
	for (size_t i = processes->list.count; i--;) {
		const pid_t pid = processes->list.items[i]->pid;

		if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH) ||
		    processes->list.items[i]->shared->has_left)
			retire(processes, i);
	}
}

/* The process itself after an exec, or a child that it has spawned, or 0. */
static pid_t find_stranger(const struct processes *processes, const struct process *process)
{
	AUTO_FREE char *children =
		read_small_file("/proc/%d/task/%d/children", process->pid, process->pid);
	pid_t child;

	if (!segment_is_mapped_by(processes->segment, process->pid))
		return process->pid;
	for (char *at = children;
	     at && !process->is_attached && (child = (pid_t)strtol(at, &at, 10)) > 0;)
		if (!processes_find(processes, child) && process_state(child) != 'Z' &&
		    !segment_is_mapped_by(processes->segment, child))
			return child;
	return 0;
}

void processes_look_for_lost(struct processes *processes)
{
	if (processes->list.count == 0)
		return;

	struct process *process = processes->list.items[processes->turn % processes->list.count];
	const pid_t before = process->stranger;

	/* A new image takes a moment to join, so it gets a second look. */
	process->stranger = process->is_load ? 0 : find_stranger(processes, process);
	if (process->stranger && process->stranger == before) {
		AUTO_FREE char *link = text_format("/proc/%d/exe", before),
			       *program = realpath(link, NULL);

		processes->lost_image = program ? name_of(program) : processes->lost_image;
	}
	processes->turn += !process->stranger || before;
}

void processes_clear(struct processes *processes)
{
	EACH (process, &processes->list)
		free_process(*process);
	CLEAR(&processes->list);
}

bool processes_use_io_uring(const struct processes *processes)
{
	enum { ENOUGH_TO_TELL = 4 };

	for (size_t i = 0; i < MIN(processes->list.count, ENOUGH_TO_TELL); i++) {
		AUTO_FREE char *maps =
			read_small_file("/proc/%d/maps", processes->list.items[i]->pid);

		if (maps && strstr(maps, "anon_inode:[io_uring]"))
			return true;
	}
	return false;
}

struct process *processes_find(const struct processes *processes, pid_t pid)
{
	EACH (process, &processes->list)
		if ((*process)->pid == pid)
			return *process;
	return NULL;
}

struct process *processes_owner(const struct processes *processes, uint32_t thread_slot)
{
	const uint32_t owner = processes->segment->shared->thread_owners[thread_slot] - 1;

	return owner < COZ_MAX_PROCESSES ? processes->by_slot[owner] : NULL;
}

bool process_is_genuine(const struct processes *processes, struct process *process)
{
	if (process->standing == UNCHECKED)
		process->standing = segment_is_mapped_by(processes->segment, process->pid) ?
					    GENUINE :
					    UNREACHABLE;
	return process->standing == GENUINE;
}

bool process_has_own(const struct process *process, struct code *code,
		     bool (*test)(struct module *))
{
	EACH (loaded, &process->modules)
		if (code_file_is_own_and(code_file(code, loaded->module), test))
			return true;
	return false;
}

bool process_has_file(const struct process *process, struct code *code,
		      bool (*test)(const char *path))
{
	EACH (loaded, &process->modules) {
		const struct code_file *file = code_file(code, loaded->module);

		if (file && test(file->path))
			return true;
	}
	return false;
}

/* A launcher with no debug info, such as mpirun, may leave that to a library of the system's. */
bool process_may_load_more(const struct process *process, struct code *code)
{
	if (process_has_own(process, code, module_may_load_more))
		return true;
	if (process_has_own(process, code, module_has_debug_info))
		return false;
	/* A static one imports nothing to tell by. */
	if (process->host == COZ_HOST_BARE)
		return true;
	EACH (loaded, &process->modules) {
		struct code_file *file = code_file(code, loaded->module);

		if (file && !is_toolchain_library(file->path) && code_module(file) &&
		    module_may_load_more(file->module))
			return true;
	}
	return false;
}
