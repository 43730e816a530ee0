/* What the files of the hub share. */
#ifndef COZ_HUB_STATE_H
#define COZ_HUB_STATE_H

#include "lib/director/director.h"
#include "lib/director/gauge.h"
#include "lib/director/merge.h"
#include "lib/link/link.h"
#include "lib/link/protocol.h"

/* A link, and the nodes behind it: one, or all the ranks of a launcher. */
struct peer {
	struct link link;
	struct table nodes; /* by their numbers */
	size_t living, present;
};

struct service {
	const char *name;
	struct hello hello; /* of its first node */
	bool is_here, has_run;
	size_t living, most;
	size_t missing; /* nodes that were lost, whose programs may be running still */
};

enum presence_of_node {
	NODE_STARTING,
	NODE_PRESENT,
	NODE_SILENT,  /* experiments wait for it */
	NODE_MISSING, /* they go on without it */
	NODE_GONE,
};

struct node {
	struct peer *peer;
	uint32_t number;
	struct service *service;
	enum presence_of_node presence;
	bool is_rank;
	uint64_t heard, round_trip;
	uint64_t unready; /* for how long it has held experiments up */
	size_t bytes;	  /* that it has sent */
	struct node_state state;
	struct merged merged;
	bool is_awaited;
	struct answer answer;
};

enum round { ROUND_NONE, ROUND_EXPERIMENT, ROUND_FLUSH, ROUND_END };

struct hub {
	const struct options *options;
	struct recorder recorder;
	struct director director;
	VECTOR(struct peer *) peers; /* the first is that of whoever started us */
	VECTOR(struct node *) nodes;
	VECTOR(struct service *) services;
	uint64_t began; /* when the first program did, or 0 */
	uint64_t losses;

	/* In a round, every node that is present is asked something, and answers. */
	enum round round;
	uint64_t serial, give_up, quiet_until;
	size_t awaited;
	struct order order, baseline; /* under way, and of its pair */

	double dilation;
	struct gauge gauge;
	struct table absent; /* by subject: until when it counts as not running */
	bool has_fixed;
	uint64_t dropped, calm_duration, handoffs, unvisited, ticked;
	int viewer; /* that waits for the totals, or -1 */
};

static inline uint64_t hub_elapsed(const struct hub *hub)
{
	return hub->began ? clock_now() - hub->began : 0;
}

/* nodes.c */
void nodes_hear(struct hub *hub, struct peer *peer, const struct message *message);
/* Those of a link that has closed. */
void nodes_lose(struct hub *hub, struct peer *peer);
void nodes_mind_silence(struct hub *hub, uint64_t now);
/* Shown by the first. */
PRINTF_LIKE(2) void nodes_notify(struct hub *hub, const char *format, ...);

/* services.c */
struct service *services_assign(struct hub *hub, const struct hello *hello);

/* rounds.c */
void rounds_tick(struct hub *hub, uint64_t now);
/* The node has answered, or never will. */
void rounds_release(struct hub *hub, struct node *node);
/* Drops the experiment under way, and lets none begin for that long. */
void rounds_interrupt(struct hub *hub, uint64_t pause);
void rounds_end(struct hub *hub);

/* summary.c */
void summary_write(struct hub *hub);
void summary_diagnose(struct hub *hub);
/* The caller frees it. */
char *summary_status(const struct hub *hub);

#endif
