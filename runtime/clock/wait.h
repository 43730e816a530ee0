/* A wait that is under way; waits.h has what to do with it. */
#ifndef COZ_RUNTIME_WAIT_H
#define COZ_RUNTIME_WAIT_H

#include <stdbool.h>
#include <stdint.h>

enum wait_end {
	WAIT_WOKEN,   /* by a profiled thread, whether or not it left a stamp */
	WAIT_CHANNEL, /* by the other end: profiled if it left a stamp, else new work */
	WAIT_REPLY,   /* likewise, but else an outside service that was asked something */
	WAIT_POLLED,  /* by some channel: the next one to be used tells which */
	WAIT_TIMEOUT, /* by nobody */
	WAIT_SLEPT,   /* by the timer that it asked for, so the calling line is to blame */
	WAIT_DISK,    /* by a disk: likewise */
};

/* All functions accept one whose `thread` is NULL. */
struct wait {
	struct thread *thread;
	uintptr_t site;
	uint64_t began, timed_out;
	uint64_t paid, wake_key; /* as it began */
	uint64_t blocked;
	bool is_all_blocked; /* it may be a spin, which no clock shows as blocked */
	bool sends;	     /* see wait_note_sending() */
	bool earns;	     /* the call is selected code, so its stamp has a rate */
	bool charged;	     /* its sleep is already credited */
};

#endif
