/* What tells a sample's stage, besides its stack: the kind of its thread, the step that the thread
 * is in, and whether it holds a lock that others wait for. */
#ifndef COZ_RUNTIME_STAGE_H
#define COZ_RUNTIME_STAGE_H

#include "runtime/signal/state.h"

/* Threads with the same origin are of one kind, until the controller knows better. */
coz_place stage_origin(const struct thread *thread);

/* Turns COZ_SAMPLE_RUNNING into COZ_SAMPLE_HOLDING where that is so. */
struct coz_stage stage_of(const struct thread *thread, enum coz_sample_kind kind);

/* A call at `site` has waited for a lock. `owner` is where the lock keeps its holder's id. */
void stage_note_contention(const int *owner, uintptr_t site, uint64_t waited);

#endif
