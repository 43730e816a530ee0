/* The controller's own, checked, list of the profiled processes. */
#ifndef COZ_PROCESSES_H
#define COZ_PROCESSES_H

#include "lib/base/memory.h"
#include "lib/control/segment.h"

struct process {
	uint32_t slot;
	pid_t pid;
	uint64_t serial, image, began;
	bool is_load;
	VECTOR(struct coz_loaded_module) modules;
	VECTOR(uint32_t) refusals;
	size_t refusals_checked;
	uint64_t counters, jit_descriptor;
	uint32_t inherited_modules;
	uint32_t modules_changed;
	bool is_held; /* it has news, and may be waiting for processes_release() */
	enum { UNCHECKED, GENUINE, UNREACHABLE } standing;
};

/* Set `segment` and zero the rest. */
struct processes {
	const struct segment *segment;
	VECTOR(struct process *) list;
	struct process *by_slot[COZ_MAX_PROCESSES];
	uint64_t seen; /* ever */
};

/* Takes in new processes and modules. Returns whether any process has news. */
bool processes_update(struct processes *processes);
void processes_release(struct processes *processes);
/* Frees the slots of those that have ended. */
void processes_sweep(struct processes *processes);
void processes_clear(struct processes *processes);

/* liburing makes its own system calls, so only the mapping gives it away. */
bool processes_use_io_uring(const struct processes *processes);

struct process *processes_find(const struct processes *processes, pid_t pid);
/* Whether we may act on its pid. */
bool process_is_genuine(const struct processes *processes, struct process *process);

typedef VECTOR(pid_t) pid_list;

/* The caller frees the list. */
pid_list threads_of(pid_t pid);

#endif
