/* Turns samples into time spent in the selected code.
 *
 * A sample stands for milliseconds, but a thread may hand work on every few
 * microseconds. Crediting a whole sample to the one step that it happened to
 * hit would move that step's end to before its start. So a thread's time is cut
 * into steps at each wait and wake, and steps are told apart by the call that
 * began them. Each is credited by the selected code's share of its kind, and
 * what the samples say beyond that is spent gradually. The total stays unbiased
 * whatever the share is taken to be. A step that outlasts its kind is likely to have
 * done something else, so all of it counts as a kind of its own. Its samples wait until that is
 * known.
 */
#ifndef COZ_RUNTIME_STEPS_H
#define COZ_RUNTIME_STEPS_H

#include "runtime/signal/state.h"

/* No call has these addresses. */
enum { SITE_UNKNOWN = 1, SITE_OF_THREAD_END, SITE_OF_FORKED_CHILD };

/* A site is a return address with the depth of the stack above it. Its complement stands for the
 * time within that call. */
enum { SITE_ADDRESS_BITS = 48 };

static inline uintptr_t site_make(uintptr_t address, uintptr_t stack_depth)
{
	return address | (stack_depth / 16 & INT16_MAX) << SITE_ADDRESS_BITS;
}

static inline bool site_is_in_call(uintptr_t site)
{
	return (intptr_t)site < 0;
}

static inline uintptr_t site_address(uintptr_t site)
{
	return (site_is_in_call(site) ? ~site : site) % ((uintptr_t)1 << SITE_ADDRESS_BITS);
}

void step_begin(struct thread *thread, uintptr_t site);
/* Learns of a new selection from the thread's history. Call it before the rest at each event. */
void steps_recall(struct thread *thread);
/* A signal came `unaccounted` after the thread was last accounted for, and has taken `handling`
 * since. That must not make the step a long one. */
void step_note_signal(struct thread *thread, uint64_t unaccounted, uint64_t handling);
/* Whether the present step has lasted far longer than most of its kind do. */
bool step_is_rare(const struct thread *thread);
/* Returns whether the sample is selected. */
bool step_add_sample(struct thread *thread, struct step_sample sample);
/* How much of the `ran` nanoseconds before `now` count as selected. */
uint64_t step_selected_time(struct thread *thread, uint64_t ran, uint64_t now);
/* Of the present step: the share that will be credited as selected, and that of spin loops. */
float step_selected_share(struct thread *thread);
float step_spin_share(struct thread *thread);
struct outlook step_outlook(struct thread *thread);

/* A child may be too short to learn its own steps, so siblings pool what they see. */
void steps_before_fork(void);
void steps_in_forked_child(struct thread *thread);

/* All that is still unspent, for a process about to end. */
uint64_t steps_drain(struct thread *thread);
void steps_forget(struct thread *thread);

#endif
