/* Puts an attached process back as it was. The library itself stays, since threads
 * may be inside its wrappers for any length of time. */
#ifndef COZ_RUNTIME_RELEASE_H
#define COZ_RUNTIME_RELEASE_H

#include "runtime/signal/state.h"

/* GDB's jit_descriptor. */
struct jit_descriptor {
	uint32_t version, action;
	uint64_t relevant, first;
};

extern struct jit_descriptor __jit_debug_descriptor;

/* Waits for nothing. Returns COZ_DONE or COZ_BUSY. */
enum coz_outcome release_process(void);

/* Moves new mappings to where the segment is, so that no pointer into it ever dangles. */
void segment_replace(struct coz_shared *shared, const struct coz_plan *plan);
void process_replace(struct coz_process *process);

#endif
