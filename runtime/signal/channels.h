/* Works out which pipe or socket a descriptor is, so that a writer and the
 * reader that it wakes agree on a key, also across processes. */
#ifndef COZ_RUNTIME_CHANNELS_H
#define COZ_RUNTIME_CHANNELS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum channel_kind {
	CHANNEL_FILE,	/* a wait on it is a wait for the disk */
	CHANNEL_DEVICE, /* a terminal or the like */
	CHANNEL_LOCAL,	/* a pipe, an eventfd or a socket pair */
	CHANNEL_SERVER, /* a socket that takes requests */
	CHANNEL_CLIENT, /* a socket that this process connected */
};

/* Data arrives under the key `incoming`; room to write comes under ~outgoing. */
struct channel {
	uint64_t incoming, outgoing;
	enum channel_kind kind;
	bool never_blocks;
};

struct channel channel_of(int descriptor, uint64_t now);
/* Whether it is a socket that never blocks, and whose other end is not profiled. A transfer on
 * it neither waits nor wakes one of ours, so a busy server need not pay for timing it. */
bool channel_leads_outside(int descriptor, uint64_t now);
/* Whether that is still open. */
bool channel_wonders(int descriptor);
void channel_note_other_end(int descriptor, bool has_stamped);
/* Notes a transfer on a client's socket. A read that follows no request waits for new work. */
bool channel_awaits_reply(int descriptor, bool is_writing);
void channel_forget(int descriptor);
void channel_mark_connected(int descriptor);

/* The `incoming` key of the socket that listens, or takes datagrams, there. */
uint64_t channel_address_key(const struct sockaddr *address, socklen_t size);

#endif
