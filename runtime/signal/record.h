/* Hands samples to the controller, and tells whether they are selected. */
#ifndef COZ_RUNTIME_RECORD_H
#define COZ_RUNTIME_RECORD_H

#include "runtime/signal/state.h"

/* These two take the stack from the thread's `frames`. */
void record_sample(const struct thread *thread, uint32_t depth, struct coz_stage stage,
		   struct weight weight);
bool stack_is_spinning(const struct thread *thread, uint32_t depth);

float stack_selected_share(const coz_place *frames, uint32_t depth, struct coz_stage stage);

/* Puts the caller's stack in the thread's `frames`, and returns its depth. */
uint32_t stack_capture(struct thread *thread);

#endif
