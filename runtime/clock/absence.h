/* Asks the kernel how long a thread was off the CPU, and why. */
#ifndef COZ_RUNTIME_ABSENCE_H
#define COZ_RUNTIME_ABSENCE_H

#include "runtime/signal/state.h"

/* Too short to be worth a system call. */
#define BRIEF MICROSECONDS(15)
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
	STRETCH_OF_CALL,
	STRETCH_OF_WAIT, /* a call that is likely to have blocked */
};

/* Of the `elapsed` time since the last call. */
struct absence absence_measure(struct thread *thread, uint64_t elapsed, enum stretch stretch,
			       bool has_kept_core);

/* How the counts have grown since the last call. */
struct kernel_counts absence_read_counts(struct thread *thread);

#endif
