/* Ties a thread's state to its thread. */
#ifndef COZ_RUNTIME_ENROL_H
#define COZ_RUNTIME_ENROL_H

#include "runtime/signal/state.h"

/* Whether the program's signal stack has room for its handler, ours, and a sample during a
 * pause. If not, ours stands in for it. */
bool signal_stack_will_do(const stack_t *stack);

/* Starts the totals and clocks of thread `tid`, which need not be the caller. */
void enrol_clocks(struct thread *thread, int tid, bool has_run);

/* Gives the calling thread the lane of counters that goes with its slot. */
void enrol_lane(const struct thread *thread);

/* Makes it the calling thread's state, and gives the thread a stack for samples. */
void enrol_self(struct thread *thread);

#endif
