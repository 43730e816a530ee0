/* How nodes come and go, and what they say meanwhile. */
#include "lib/director/hub_state.h"

#include "config.h"

#include <sys/param.h>

/* A node that reads debug info is silent for a while, and experiments wait that long for it. */
#define LONGEST_WAIT (3 * SECOND)
/* Programs often start together, and what one has lost takes the others a moment to notice. */
#define PAUSE_AFTER_CHANGE (200 * MILLISECOND)
#define PAUSE_AFTER_LOSS SECOND

enum { MOST_EVER = 65536, MOST_LOSSES_TOLD = 8 };

void nodes_notify(struct hub *hub, const char *format, ...)
{
	struct peer *first = hub->peers.items[0];
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);

	va_end(arguments);
	EACH (node, &hub->nodes) {
		if ((*node)->peer == first && (*node)->presence != NODE_GONE) {
			link_say(&first->link, (*node)->number, MESSAGE_NOTICE, text);
			return;
		}
	}
}

static void set_presence(struct hub *hub, struct node *node, enum presence_of_node presence)
{
	node->peer->present += (presence == NODE_PRESENT) - (node->presence == NODE_PRESENT);
	node->presence = presence;
	if (presence != NODE_PRESENT)
		rounds_release(hub, node);
}

static void note_change(struct hub *hub, uint64_t pause)
{
	rounds_interrupt(hub, pause);
	gauge_restart(&hub->gauge);
}

/* `what` completes "The link to SERVICE". */
static void note_loss(struct hub *hub, const struct node *node, const char *what)
{
	bool is_first = true;

	EACH (service, &hub->services)
		is_first &= !(*service)->missing;
	if (is_first)
		gauge_note_loss(&hub->gauge);
	node->service->missing++;
	note_change(hub, PAUSE_AFTER_LOSS);
	if (hub->losses++ >= MOST_LOSSES_TOLD)
		return;
	nodes_notify(hub, "the link to %s %s", node->service->name, what);
	record_warning(
		&hub->recorder, "node-lost",
		"The link to %s %s after %s. Any experiment under way was dropped, and the rest stand.\n"
		"To bring it back, start it or attach to it with the same --join.",
		node->service->name, what, duration_format((double)hub_elapsed(hub)).text);
}

static void retire(struct hub *hub, struct node *node)
{
	node->peer->living--;
	node->service->living--;
	node_state_clear(&node->state);
	merged_end(&node->merged);
	set_presence(hub, node, NODE_GONE);
	if (node->peer == hub->peers.items[0] && node->peer->living == 0)
		rounds_end(hub);
}

static void lose(struct hub *hub, struct node *node, const char *what)
{
	if (node->presence != NODE_MISSING)
		note_loss(hub, node, what);
	retire(hub, node);
}

void nodes_lose(struct hub *hub, struct peer *peer)
{
	EACH_VALUE (struct node, node, &peer->nodes)
		if (node->presence != NODE_GONE)
			lose(hub, node, "closed");
}

void nodes_mind_silence(struct hub *hub, uint64_t now)
{
	EACH (each, &hub->nodes) {
		struct node *node = *each;
		const uint64_t silence = now - MIN(node->heard, now);

		if (node->presence == NODE_PRESENT && silence > LONGEST_SILENCE) {
			rounds_interrupt(hub, 0);
			set_presence(hub, node, NODE_SILENT);
		} else if (node->presence == NODE_SILENT && silence > LONGEST_WAIT) {
			note_loss(hub, node, "fell silent");
			set_presence(hub, node, NODE_MISSING);
		}
	}
}

static void refuse(struct peer *peer, uint32_t number, struct error *error)
{
	AUTO_FREE char *text = error_as_message(error);

	link_say(&peer->link, number, MESSAGE_REFUSAL, text);
	error_free(error);
}

static struct error *admit(struct hub *hub, struct peer *peer, const struct message *message)
{
	struct text welcome = { 0 };
	struct hello hello;

	TRY(read_hello(message->data, &hello));
	if (hello.protocol != LINK_PROTOCOL)
		return error_advise(
			error_new("coz %s cannot join a profile that coz " PACKAGE_VERSION
				  " directs",
				  hello.version),
			"Use the same version for every program.");
	if (hub->round == ROUND_END || hub->nodes.count == MOST_EVER)
		return error_advise(error_new("the profile takes no more programs"),
				    "Try again once it has ended.");

	struct service *service = services_assign(hub, &hello);
	struct node *node = *PUSH(&hub->nodes, NEW(struct node));

	*node = (struct node){ peer, message->node, service, .is_rank = hello.ranks,
			       .merged.service = service->name };
	table_put(&peer->nodes, node->number, 0, node);
	peer->living++;
	service->living++;
	service->most = MAX(service->most, service->living);
	write_welcome(&welcome, service->name, hub->options);
	link_send_text(&peer->link, node->number, MESSAGE_WELCOME, &welcome);
	return NULL;
}

static void note_presence(struct hub *hub, struct node *node)
{
	const bool is_news = node->presence != NODE_SILENT;

	if (!hub->began) {
		hub->began = clock_now();
		director_restart(&hub->director, hub->began);
	}
	set_presence(hub, node, NODE_PRESENT);
	node->service->has_run = true;
	if (!is_news)
		return;
	node->service->missing -= node->service->missing > 0;
	note_change(hub, PAUSE_AFTER_CHANGE);
	if (node->peer != hub->peers.items[0] && node->service->living == 1 && !node->is_rank)
		nodes_notify(hub, "%s has joined", node->service->name);
}

static struct error *hear_state(struct hub *hub, struct node *node, char *text)
{
	TRY(read_state(text, &hub->recorder.profile, &node->state));
	if (node->presence == NODE_PRESENT) {
		const uint64_t sample = MIN(node->heard - node->state.echo, 10 * SECOND);

		/* One late answer means only that the node was busy. */
		node->round_trip = MIN(sample, node->round_trip + sample / 16);
	} else {
		note_presence(hub, node);
	}
	return NULL;
}

static struct error *hear_answer(struct hub *hub, struct node *node, char *text)
{
	struct answer answer = { 0 };
	struct error *error = read_answer(text, &answer);

	if (error || answer.serial != hub->serial) {
		outcome_clear(&answer.outcome);
		return error;
	}
	outcome_clear(&node->answer.outcome);
	node->answer = answer;
	if (answer.is_dropped)
		rounds_interrupt(hub, 0);
	rounds_release(hub, node);
	return NULL;
}

static void hear_leave(struct hub *hub, struct node *node)
{
	if (hub->round != ROUND_END && node->peer != hub->peers.items[0] && !node->is_rank)
		nodes_notify(hub, "%s has left", node->service->name);
	if (hub->round != ROUND_END)
		note_change(hub, PAUSE_AFTER_CHANGE);
	retire(hub, node);
}

static struct error *hear(struct hub *hub, struct node *node, const struct message *message)
{
	node->heard = clock_now();
	if (has_said_too_much(node->bytes += message->size, hub_elapsed(hub)))
		return error_new("over a gigabyte of them");
	switch (message->kind) {
	case MESSAGE_STATE:
		return hear_state(hub, node, message->data);
	case MESSAGE_RECORDS:
		return merge_records(&node->merged, &hub->recorder, message->data);
	case MESSAGE_OUTCOME:
		return hear_answer(hub, node, message->data);
	case MESSAGE_LEAVE:
		hear_leave(hub, node);
		return NULL;
	case MESSAGE_LOST:
		lose(hub, node, "closed");
		return NULL;
	default:
		return error_new("a message of no known kind");
	}
}

void nodes_hear(struct hub *hub, struct peer *peer, const struct message *message)
{
	struct node *node = table_get(&peer->nodes, message->node, 0);
	struct error *error = NULL;

	if (message->kind == MESSAGE_END && peer == hub->peers.items[0] && peer->living == 0)
		rounds_end(hub);
	else if (!node && message->kind == MESSAGE_HELLO && message->node != ALL_NODES)
		error = admit(hub, peer, message);
	else if (node && node->presence != NODE_GONE)
		error = hear(hub, node, message);
	if (error && node) {
		AUTO_FREE char *what =
			text_format("was cut over a bad message (%.200s)", error->cause);

		link_say(&peer->link, node->number, MESSAGE_LOST, "");
		lose(hub, node, what);
		error_free(error);
	} else if (error) {
		refuse(peer, message->node, error);
	}
}
