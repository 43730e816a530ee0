/* A read or a write as a wait: what ends it depends on the descriptor. */
#ifndef COZ_RUNTIME_TRANSFER_H
#define COZ_RUNTIME_TRANSFER_H

#include "runtime/signal/channels.h"
#include "runtime/wrap/wrapper.h"

enum direction { IN, OUT };

struct transfer {
	struct wait wait;
	enum wait_end end;
	uint64_t key; /* under which the other end would wake us */
};

struct transfer transfer_begin(struct thread *thread, uintptr_t site, int descriptor,
			       enum direction direction);

#define TRANSFER_BEGIN(descriptor, direction)                                       \
	({                                                                          \
		struct thread *thread_ = current_thread();                          \
		transfer_begin(thread_, CALL_SITE(thread_), descriptor, direction); \
	})

static inline void transfer_finish(struct transfer *transfer)
{
	if (transfer->wait.thread)
		wait_finish(&transfer->wait, transfer->end, transfer->key);
}

#endif
