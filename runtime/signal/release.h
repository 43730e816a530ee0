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

/* At `place`, unless that is NULL. A negative `file` gives blank memory. */
void *segment_map(const void *place, size_t size, int file, int protection);
/* These put new memory where the old is, so that no pointer into it ever dangles. */
bool segment_replace(int shared_file, int plan_file);
void process_replace(struct coz_process *process);

#endif
