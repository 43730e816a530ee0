/* The controller's own, checked, list of the profiled processes. */
#ifndef COZ_PROCESSES_H
#define COZ_PROCESSES_H

#include "lib/code/perf_map.h"
#include "lib/control/code.h"
#include "lib/control/segment.h"
#include "lib/linux/proc.h"

struct process {
	uint32_t slot;
	struct coz_process *shared;
	pid_t pid;     /* as we know it, or 0 if we cannot see it */
	pid_t own_pid; /* in its own namespace */
	uint64_t serial, image, began;
	bool is_load, is_attached;
	enum coz_host host;
	VECTOR(struct coz_loaded_module) modules;
	VECTOR(uint32_t) refusals;
	size_t refusals_checked;
	uint64_t counters, jit_descriptor;
	uint32_t inherited_modules;
	uint32_t modules_changed;
	pid_t stranger; /* it or a child, if that seemed unprofiled at the last look */
	bool is_held;	/* it has news, and may be waiting for processes_release() */
	struct perf_map perf_map;
	enum { UNCHECKED, GENUINE, UNREACHABLE } standing;
};

/* Set `segment` and zero the rest. */
struct processes {
	const struct segment *segment;
	VECTOR(struct process *) list;
	struct process *by_slot[COZ_MAX_PROCESSES];
	uint64_t seen; /* ever */
	size_t turn;
	bool have_used_io_uring;
	const char *lost_image; /* a program that some process became, without the runtime */
};

/* Takes in new processes and modules. Returns whether any process has news. */
bool processes_update(struct processes *processes);
void processes_release(struct processes *processes);
/* Frees the slots of those that have ended. */
void processes_sweep(struct processes *processes);
/* Looks whether one of them in turn, or its child, has left the profile by an exec. */
void processes_look_for_lost(struct processes *processes);
void processes_clear(struct processes *processes);

/* liburing makes its own system calls, so only the mapping gives it away. */
bool processes_use_io_uring(const struct processes *processes);

struct process *processes_find(const struct processes *processes, pid_t pid);
/* The one whose thread has that slot, or NULL. */
struct process *processes_owner(const struct processes *processes, uint32_t thread_slot);
/* Our name for one of its threads, or 0. */
pid_t process_thread(const struct process *process, pid_t own_tid);
/* Whether we may act on its pid. */
bool process_is_genuine(const struct processes *processes, struct process *process);

/* code_any_own() for the files that it has loaded. */
bool process_has_own(const struct process *process, struct code *code,
		     bool (*test)(struct module *));
/* Whether it has loaded a file whose path passes the test. */
bool process_has_file(const struct process *process, struct code *code,
		      bool (*test)(const char *path));
/* Whether it may load a library or start another program. */
bool process_may_load_more(const struct process *process, struct code *code);

#endif
