/* One of the program's standard streams, on its way over a link. The sender keeps only a little in
 * flight, so a reader that stalls holds up the program, as it would, and no other message. */
#ifndef COZ_STREAMS_H
#define COZ_STREAMS_H

#include "lib/link/link.h"

/* Set the first three and zero the rest. */
struct stream {
	int file; /* -1 once it has ended */
	uint32_t node;
	enum message_kind kind;
	size_t in_flight;    /* of a sender */
	struct bytes queued; /* of a receiver */
	bool has_ended;	     /* the receiver has been told so */
};

struct pollfd sender_watch(const struct stream *stream);
/* Call it once poll() has found the file ready. Returns how much it has sent. */
ssize_t sender_read(struct stream *stream, struct link *link);
/* For a MESSAGE_TAKEN, which may be another stream's. */
void sender_hear(struct stream *stream, const struct message *message);
/* Sends what is in the file now, however much is in flight. */
void sender_drain(struct stream *stream, struct link *link);

struct pollfd receiver_watch(const struct stream *stream);
void receiver_hear(struct stream *stream, struct link *link, const struct message *message);
/* Writes as much as can be without blocking. */
void receiver_write(struct stream *stream, struct link *link);

void stream_close(struct stream *stream);

#endif
