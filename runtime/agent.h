/* The boundary between the runtime and the JVM's agent, which is a library of its own. */
#ifndef COZ_RUNTIME_AGENT_H
#define COZ_RUNTIME_AGENT_H

#include "runtime/abi.h"
#include "runtime/arch.h"

/* The places of a stack so far, innermost first. There is room for COZ_MAX_FRAMES. */
struct place_stack {
	coz_place *places;
	uint32_t depth;
};

enum walk_end {
	WALK_NOT_BEGUN, /* the code is not the walker's */
	WALK_ENDED,
	WALK_GOES_ON, /* the registers are now those of a native caller */
	WALK_RESUMES, /* or those of an instruction that is yet to run */
};

/* Adds the frames of generated code. Unless the thread `is_interrupted` there, the registers are
 * those after a call. It runs in a signal handler. */
typedef enum walk_end walker(struct registers *registers, bool is_interrupted,
			     struct place_stack *stack);

/* What the runtime lends to the agent. The mappings never move, and are blank after a release. */
struct agent_host {
	struct coz_shared *shared;
	const struct coz_plan *plan;
	_Atomic uint32_t session; /* counts controllers */
	bool is_load;
	_Atomic(walker *) *walker;

	/* These two are safe in a signal handler. */
	uint32_t (*module_of_classes)(const char *path);
	uint64_t (*lane_offset)(void); /* of the calling thread */
	/* `counter` is in lane 0. */
	void (*time_visit)(struct coz_counter *counter, uintptr_t site);
};

/* `jvm` is libjvm's handle. With `has_created_jvm` the agent starts on the calling thread, before
 * any of the program's classes load. Otherwise that thread may be anywhere, and is not held up. */
typedef void agent_start(struct agent_host *host, void *jvm, bool has_created_jvm);
#define AGENT_START "coz_agent_start"

#endif
