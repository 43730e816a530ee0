/* Books a real thread's time in the ledger, and makes it pause. All of these need its guard. */
#ifndef COZ_RUNTIME_DELAY_H
#define COZ_RUNTIME_DELAY_H

#include "runtime/clock/absence.h"

/* The books as they stand for the calling thread. */
struct ledger delay_ledger(const struct thread *thread, uint64_t now);

/* Starts the thread's clocks afresh. `cpu` is the time that it has used so far. */
void delay_start(struct thread *thread, uint64_t cpu);

/* Its first event, in the thread itself. */
void delay_enter(struct thread *thread);

/* Books the time since the last call, and returns the part spent off the CPU. */
struct absence delay_account(struct thread *thread, const struct ledger *ledger,
			     enum stretch stretch);

/* A debugger stops a thread as it starts a thread or a process, and holds the new one
 * as long. That would dilute every gain, so the time is taken off the clock, in baselines too. */
void delay_excuse_parent(struct thread *thread, bool is_fork);
void delay_excuse_child(struct thread *thread, struct thread *parent, uint64_t spawned);

/* Pauses until the debt is paid, and moves the ledger on to then. Call it straight after
 * accounting.
 */
void delay_pay(struct thread *thread, struct ledger *ledger);

/* Call it as the thread goes back to the program's code. */
void delay_forecast(struct thread *thread, const struct ledger *ledger);

/* Ends an event. In a trial it has cost more, for cache lines that other cores write. */
void delay_note_cost(struct thread *thread, const struct ledger *ledger);

void delay_note_spin(struct thread *thread, uint64_t time);

/* A pause in the handler brings the next signal nearer, so the program takes more
 * of them than in a baseline. Counts their cost as paid. */
void delay_count_signals(struct thread *thread, const struct ledger *ledger, uint64_t pause);

/* False means that there is nothing to pay but a forecast. Needs no guard. */
static inline bool delay_may_be_owed(const struct thread *thread)
{
	return LOAD(runtime.plan->dilation) ||
	       LOAD(runtime.shared->delay) > thread->account.paid + thread->account.spun ||
	       (thread->account.drag && LOAD(runtime.plan->is_slowing));
}

#endif
