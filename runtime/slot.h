/* A process's slot in the segment, and its ways to the controller. */
#ifndef COZ_RUNTIME_SLOT_H
#define COZ_RUNTIME_SLOT_H

#include "runtime/signal/state.h"

/* Leaves it in runtime.process. */
bool slot_claim(struct coz_shared *shared);
/* Shows it to the controller. */
void slot_publish(void);
/* Both at once. If there is none, the forked child goes unprofiled. */
void slot_claim_in_child(void);
void slot_note_address_limit(void);

/* Holds the caller until the controller has seen the process's modules, if it wants to. */
void slot_await_controller(void);

void controller_ring(void);
/* Whether it is worth waiting for: busy perhaps, but not stopped. */
bool controller_is_awake(void);

#endif
