/* Counts and logs the visits to latency points. The controller pairs them. Like condition.h, it
 * touches no vector register. */
#ifndef COZ_RUNTIME_TIMING_H
#define COZ_RUNTIME_TIMING_H

#include "runtime/signal/state.h"

/* Whether its visits come too fast to end a step at each, and no pause depends on that. */
static inline bool timing_is_enough(const struct thread *thread)
{
	return !thread || (thread->hurried && thread->frantic && !is_pausing());
}

/* `key` may be NULL. `paid` is how far the thread's virtual clock is behind at `now`. */
void timing_note(struct coz_counter *counter, const uint64_t *key, uint64_t now, uint64_t paid);
/* For a thread that is not settled first. */
void timing_note_now(struct coz_counter *counter, const uint64_t *key);

#endif
