/* Messages over any stream of bytes: a socket, or the standard streams of ssh or of mpirun.
 *
 * A message travels as short lines, each with the number of the node that it is from or for. So it
 * survives a launcher that mixes its ranks' output, and a login script's chatter. Nothing blocks.
 */
#ifndef COZ_LINK_H
#define COZ_LINK_H

#include "lib/base/clock.h"
#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/link/messages.h"

#include <poll.h>

enum { ALL_NODES = 0, MOST_NODES = 4096, LONGEST_MESSAGE = 32 << 20 };

/* Follows the number of a signal that came from the terminal. */
#define TYPED_SIGNAL "typed"

/* For the other ranks to end too, or the first to show its report, since a launcher kills them all
 * once one has gone. */
#define RANK_LINGERS (2 * SECOND)

/* What a node says is kept, so there is a limit to it, far above what any has to say. */
static inline bool has_said_too_much(size_t bytes, uint64_t elapsed)
{
	return bytes > (1 << 30) + elapsed / SECOND * (16 << 10);
}

/* A queue. Starts zeroed. */
struct bytes {
	char *data;
	size_t begin, end, capacity;
};

static inline size_t bytes_size(const struct bytes *bytes)
{
	return bytes->end - bytes->begin;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_clear(struct bytes *bytes);

struct message {
	uint32_t node;
	enum message_kind kind;
	char *data; /* has a NUL after it, and may be changed */
	size_t size;
};

struct link {
	int in, out; /* they may be the same, or -1 */
	bool is_closed;
	bool writes_lines; /* one at a time, to a pipe that keeps them apart */
	uint64_t heard;	   /* when a message last came */
	struct bytes received, unsent, message;
	struct table unfinished; /* by node */
	size_t unfinished_size;
};

/* Takes the descriptors over. */
struct link link_open(int in, int out);
void link_close(struct link *link);

/* These queue, and write what can be written. A link that falls far behind is closed. */
void link_send(struct link *link, struct message message);
void link_say(struct link *link, uint32_t node, enum message_kind kind, const char *text);
/* Sends the text and finishes it. */
void link_send_text(struct link *link, uint32_t node, enum message_kind kind, struct text *text);
void link_write(struct link *link);

/* Reads what has come, up to a limit. False if nothing had. */
bool link_read(struct link *link);
/* The next whole message of that, valid until the next call. Other text comes as MESSAGE_NOISE. */
bool link_next(struct link *link, struct message *message);

/* Fills in two entries for poll(). */
void link_watch(const struct link *link, struct pollfd *entries);
/* Writes and reads, once there is something to do. False if the link is closed or the time is up.
 */
bool link_wait(struct link *link, uint64_t until);

#endif
