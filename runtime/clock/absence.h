/* Tells how long a thread was off the CPU, and why. Asking the kernel takes a microsecond or two,
 * so at hand-offs it is worked out from what other threads have booked, and set right at samples.
 */
#ifndef COZ_RUNTIME_ABSENCE_H
#define COZ_RUNTIME_ABSENCE_H

#include "runtime/signal/state.h"

/* A debugger that handles a signal takes less than this. */
#define LONGEST_STOP MICROSECONDS(600)
/* The rest of a debt waits for the next chance, so that the program gets on. */
#define LONGEST_PAUSE MILLISECONDS(50)

enum absence_cause { ABSENT_PREEMPTED, ABSENT_BLOCKED, ABSENT_DISK };

struct absence {
	uint64_t time;
	enum absence_cause cause;
};

/* What a thread has been at since its last event. */
enum stretch {
	STRETCH_OF_PROGRAM,   /* any wait in it passed no wrapper */
	STRETCH_UNTIL_SIGNAL, /* likewise */
	STRETCH_OF_CALL,      /* which may have waited for anything */
	STRETCH_OF_SENDING,   /* a call that seldom waits */
	STRETCH_OF_HANDOFF,   /* a call that a profiled thread has ended */
};

/* Whether no other profiled thread has had its core since its last event. */
static inline bool has_kept_core(const struct thread *thread, const struct ledger *ledger)
{
	return thread->account.core == ledger->core && LOAD(ledger->core->user) == ledger->thread;
}

/* Of the `elapsed` time since the last event. */
struct absence absence_find(struct thread *thread, const struct ledger *ledger, uint64_t elapsed,
			    enum stretch stretch);

/* For how long it has run since its last event, with no system call. */
uint64_t absence_guess_run(const struct thread *thread, const struct coz_core *core, uint64_t now);

/* Ends each event: the thread has held the core for `time` since the last. */
void absence_note_presence(struct thread *thread, const struct ledger *ledger, uint64_t time);

/* Reads its CPU clock anew. */
void absence_forget_guesses(struct thread *thread);

/* How the counts have grown since the last call. */
struct kernel_counts absence_read_counts(struct thread *thread);

#endif
