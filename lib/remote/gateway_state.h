/* What the two files of the gateway share. */
#ifndef COZ_GATEWAY_STATE_H
#define COZ_GATEWAY_STATE_H

#include "lib/director/hub.h"
#include "lib/remote/command.h"
#include "lib/remote/gateway.h"
#include "lib/remote/streams.h"
#include "lib/remote/supply.h"

/* A coz over there: the only one, or one of a launcher's ranks. */
struct far_node {
	uint32_t number;
	struct link *link; /* the command's, or one from its side door */
	struct stream output, errors;
	bool has_answered, has_exited;
	uint64_t greeted;
};

struct gateway {
	const struct errand *errand;
	struct remote_command command;
	struct text printed; /* by the command, before the first greeting */
	VECTOR(struct far_node *) nodes;
	struct table by_number;
	size_t expected, exited;
	uint64_t heard, signalled;
	size_t profile_bytes;
	struct stream input;
	const struct far_node *reader; /* of that, or NULL */
	struct supply supply;

	/* A node that directs itself sends its records here, and else they go to a director. */
	bool is_joined;
	struct recorder recorder;
	int viewer;
	struct link director;
	int copy; /* see hub.h */
	bool is_finished;

	int status;
	bool wants_report, is_lost;
	struct error *error, *unwritten;
};

/* These are in relays.c. */
MUST_CHECK struct error *relays_join(struct gateway *gateway);
/* To the node that it names, or to all. */
void relays_send_down(struct gateway *gateway, struct message message);
void relays_tell_all(struct gateway *gateway, enum message_kind kind, const char *text);
/* `link` is where an answer goes. */
void relays_hear_command(struct gateway *gateway, struct link *link, struct message *message);
void relays_lose_link(struct gateway *gateway, const struct link *link);
void relays_hear_director(struct gateway *gateway, const struct message *message);

#endif
