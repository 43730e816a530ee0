/* A session's link: to the director of joined programs, to the gateway of --on, or to both at once.
 */
#ifndef COZ_UPLINK_H
#define COZ_UPLINK_H

#include "lib/link/link.h"
#include "lib/session/session.h"

/* Starts zeroed. */
struct uplink {
	bool is_open, has_gateway;
	struct link link;
	uint32_t number;
	uint64_t heartbeat;		/* the last from whoever we take orders from */
	VECTOR(struct message) put_off; /* while we waited for something else */
};

/* Takes the socket over. */
void uplink_open(struct session *session, int channel, uint32_t number);
void uplink_close(struct session *session);
void uplink_say(struct session *session, enum message_kind kind, const char *text);
void uplink_send(struct session *session, enum message_kind kind, struct text *text);
/* Does what has been asked of us. */
void uplink_tend(struct session *session);
/* Waits for a message of either kind. The caller frees its data, which is NULL if none came. */
struct message uplink_await(struct session *session, enum message_kind kind,
			    enum message_kind other, uint64_t patience);
/* Until when the program may pause. */
uint64_t uplink_lease(const struct session *session, uint64_t now);
/* Waits for the gateway to ask for the source files that it lacks. */
void uplink_end_run(struct session *session);

/* A session that takes a director's orders. Starts zeroed. */
struct member {
	enum { UNJOINED, JOINED, PARTED } standing;
	int copy; /* see hub.h */
	bool is_first, is_settled;
	bool is_engaged; /* in the order with that serial */
	uint64_t serial;
	char *status;
	struct recorder whole; /* the director's run, for the report */
};

/* It may change the options. */
MUST_CHECK struct error *member_join(struct session *session, const char *command, pid_t present);
void member_hear(struct session *session, const struct message *message);
/* Call it straight after points_read(). Returns when to come back. */
uint64_t member_advance(struct session *session, uint64_t now);
/* Call it once the last records are written. The error is the director's, in writing the file. */
MUST_CHECK struct error *member_leave(struct session *session);
void member_clear(struct session *session);

#endif
