/* A read or a write as a wait: what ends it depends on the descriptor. */
#ifndef COZ_RUNTIME_TRANSFER_H
#define COZ_RUNTIME_TRANSFER_H

#include "runtime/clock/waits.h"
#include "runtime/signal/channels.h"

enum direction { IN, OUT };

struct transfer {
	struct wait wait;
	enum wait_end end;
	uint64_t key; /* under which the other end would wake us */
};

struct transfer transfer_begin(struct thread *thread, uintptr_t site, int descriptor,
			       enum direction direction);

/* The call has returned, so the kernel has found the address to be sound. */
void transfer_stamp_destination(const struct transfer *transfer, const struct sockaddr *to,
				socklen_t length);
/* Shows that the other end is profiled, even if it writes unseen. `thread` may be NULL here too. */
void transfer_note_pipe(struct thread *thread, const int ends[static 2]);
/* Closing may wake the other end. */
void transfer_note_close(struct thread *thread, uintptr_t site, int descriptor);

static inline void transfer_finish(struct transfer *transfer)
{
	if (transfer->wait.thread)
		wait_finish(&transfer->wait, transfer->end, transfer->key);
}

#endif
