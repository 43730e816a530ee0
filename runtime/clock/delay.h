/* Virtual time. A thread's virtual clock is the wall clock less its share of the
 * total delay. Selected code adds to the share for free; everyone else has to
 * sit the same amount out. All of these need the thread's guard. */
#ifndef COZ_RUNTIME_DELAY_H
#define COZ_RUNTIME_DELAY_H

#include "runtime/clock/absence.h"

/* Starts the thread's clocks afresh. `cpu` is the time that it has used so far. */
void delay_start(struct thread *thread, uint64_t cpu);

/* Credits the time since the last call, and returns the part spent off the CPU. */
struct absence delay_account(struct thread *thread, uint64_t now, bool in_signal);

/* delay_account() for a stretch of the program's own code, where any wait was
 * one that passed no wrapper. */
struct absence delay_account_program(struct thread *thread, uint64_t now, bool in_signal);

/* Credits `time`, just ended, in the selected code. */
void delay_credit(struct thread *thread, uint64_t time, uint64_t now);

/* A debugger stops a thread as it starts a thread or a process, and holds the new one
 * as long. That would dilute every gain, so the time is taken off the clock, in baselines too. */
void delay_excuse_parent(struct thread *thread, bool is_fork);
void delay_excuse_child(struct thread *thread, struct thread *parent, uint64_t spawned);

/* Skips what the waker has paid, but no more than the time blocked. */
void delay_skip(struct thread *thread, uint64_t waker_share, uint64_t blocked);

/* Call it as the thread goes back to the program's code; see coz_forecast. */
void delay_forecast(struct thread *thread);

/* Spinning is waiting for a profiled thread, so debts are set off against it. */
void delay_note_spin(struct thread *thread, uint64_t time);

uint64_t delay_debt(struct thread *thread, uint64_t now);

/* Pauses until the debt is paid. Call it straight after accounting. */
void delay_pay(struct thread *thread);

/* A pause in the handler brings the next signal nearer, so the program takes more
 * of them than in a baseline. Counts their cost as paid. */
void delay_count_signals(struct thread *thread, uint64_t pause, uint64_t period);

/* False means that there is surely nothing to pay. Needs no guard. */
static inline bool delay_may_be_owed(const struct thread *thread)
{
	return LOAD(runtime.shared->delay) > thread->paid;
}

#endif
