/* The two mappings of abi.h, and the socket that hands them to new images. */
#ifndef COZ_SEGMENT_H
#define COZ_SEGMENT_H

#include "lib/linux/launch.h"
#include "runtime/abi.h"

#include <stdbool.h>

struct segment {
	struct coz_shared *shared;
	struct coz_plan *plan;
	int files[2];
	VECTOR(struct door *) doors; /* one for each network namespace */
	char ticket[2 * COZ_TICKET_PART + 1];
	int library; /* open only if LD_PRELOAD cannot spell the runtime's path */
	char *preload;
};

/* `segment` must stay where it is. One segment for each process, on its main thread. `ticket` is
 * NULL for a new one. */
MUST_CHECK struct error *segment_open(struct segment *segment, const char *ticket);
/* Listens in the calling thread's network namespace too. */
MUST_CHECK struct error *segment_add_door(struct segment *segment);
/* The path by which a JVM can load the agent. */
void segment_offer_agent(const struct segment *segment, const char *path);
/* Every profiled process goes idle. */
void segment_close(struct segment *segment);

/* The caller unmaps it. */
struct coz_process *segment_map_process(const struct segment *segment, uint32_t slot);
/* One of its `paths`, as a name. */
const char *segment_path(const struct segment *segment, uint32_t at);

/* Sleeps until `until`, a signal, or a ring after the one numbered `rings`. */
void segment_wait(const struct segment *segment, uint32_t rings, uint64_t until);
void futex_wake_all(_Atomic uint32_t *word);

/* Whether the process really has the segment: a pid read from it may be a lie. */
bool segment_is_mapped_by(const struct segment *segment, pid_t pid);

extern const char *const segment_variables[3];
/* A variable that a profiled program needs, given its present value or NULL. The
 * caller frees the result. */
char *segment_variable_value(const struct segment *segment, size_t index, const char *present);

/* Those for a program that we start. The caller frees the list. */
variable_list segment_environment(const struct segment *segment, bool is_load);

/* The total delay. Under a dilation it grows even while no thread runs. */
uint64_t segment_delay(const struct segment *segment, uint64_t now);

struct core_totals {
	uint64_t paused, credited, excused, samples, selected_samples, handoffs;
};

struct core_totals segment_core_totals(const struct segment *segment);

#endif
