/* What the gateway does with each message. All that comes from the other machine is untrusted. */
#include "lib/remote/gateway_state.h"

#include "config.h"
#include "lib/base/system.h"
#include "lib/control/adoption.h"
#include "lib/link/protocol.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

enum { MOST_PRINTED = 64 << 10 };

struct error *relays_join(struct gateway *gateway)
{
	const struct options *options = gateway->errand->options;
	struct joining joining;

	TRY(hub_join(options, gateway->errand->command, &joining));
	gateway->is_joined = true;
	gateway->director = link_open(joining.channel, joining.channel);
	gateway->copy = joining.copy;
	if (joining.copy < 0 && options_concern_the_whole(options) && options->verbosity >= 0)
		error_exit_status(options_overruled());
	return NULL;
}

void relays_send_down(struct gateway *gateway, struct message message)
{
	struct remote_command *command = &gateway->command;
	const struct far_node *node = table_get(&gateway->by_number, message.node, 0);

	if (node)
		link_send(node->link, message);
	if (message.node != ALL_NODES)
		return;
	EACH (link, &command->side_links)
		link_send(*link, message);
	if (command->side_links.count < gateway->nodes.count)
		link_send(&command->link, message);
}

void relays_tell_all(struct gateway *gateway, enum message_kind kind, const char *text)
{
	AUTO_FREE char *copy = copy_string(text);

	relays_send_down(gateway, (struct message){ ALL_NODES, kind, copy, strlen(copy) });
}

static void send_arguments(struct gateway *gateway, uint32_t number)
{
	const char *manner = gateway->is_joined ? "joined" : "alone";
	AUTO(bytes_clear) struct bytes bytes = { 0 };

	bytes_add(&bytes, manner, strlen(manner) + 1);
	for (char *const *word = gateway->errand->arguments; *word; word++)
		bytes_add(&bytes, *word, strlen(*word) + 1);
	relays_send_down(gateway,
			 (struct message){ number, MESSAGE_ARGUMENTS, bytes.data, bytes.end });
}

static void add_node(struct gateway *gateway, struct link *link, uint32_t number)
{
	struct far_node *node = *PUSH(&gateway->nodes, NEW(struct far_node));

	*node = (struct far_node){
		number,
		link,
		{ fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), number, .kind = MESSAGE_OUTPUT },
		{ fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3), number, .kind = MESSAGE_ERRORS },
		.greeted = clock_now()
	};
	table_put(&gateway->by_number, number, 0, node);
	send_arguments(gateway, number);
	if (number == 1 && gateway->errand->has_input) {
		gateway->input.file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
		gateway->reader = node;
	} else {
		link_say(link, number, MESSAGE_INPUT, "");
	}
}

static struct error *hear_greeting(struct gateway *gateway, struct link *link,
				   struct message *message)
{
	struct record record;

	if (!next_record(&message->data, &record))
		return record.error ?: error_new("an empty greeting");

	const uint64_t protocol = record_count(&record, "protocol", REQUIRED);
	const uint64_t ranks = record_count(&record, "ranks", OPTIONAL);

	TRY(record.error);
	if (protocol != LINK_PROTOCOL)
		return error_advise(
			error_new("`%s` reaches coz %.40s, which cannot work with this one",
				  gateway->command.text,
				  record_text(&record, "version") ?: "of another version"),
			"Install " PACKAGE_NAME " " PACKAGE_VERSION " there.");
	if (ranks > MOST_NODES)
		return error_advise(error_new("the job has over %d ranks", MOST_NODES),
				    "Profile a smaller one.");
	if (message->node == ALL_NODES || message->node > MAX(ranks, 1) ||
	    table_get(&gateway->by_number, message->node, 0))
		return error_advise(
			error_new("`%s` starts coz several times, and does not number them",
				  gateway->command.text),
			"Use mpirun or srun, or give each its own `coz run --on`, with one --join.");
	if (!gateway->nodes.count) {
		command_take_terminal_back(&gateway->command);
		gateway->expected = MAX(ranks, 1);
	}
	if (ranks && !gateway->is_joined) {
		recorder_end(&gateway->recorder);
		TRY(relays_join(gateway));
	}
	add_node(gateway, link, message->node);
	if (gateway->nodes.count == gateway->expected)
		meeting_close(&gateway->command.side_door);
	return NULL;
}

/* The other machine's clock need not agree with ours, by which views order runs. */
static struct error *adopt_profile(struct gateway *gateway, char *text)
{
	AUTO(adoption_end) struct adoption adoption = adoption_begin(&gateway->recorder);
	AUTO_FREE char *now = text_format("%" PRIu64, clock_since_epoch());
	struct record record;

	if (has_said_too_much(gateway->profile_bytes += strlen(text),
			      clock_now() - gateway->nodes.items[0]->greeted))
		return error_new("over a gigabyte of them");
	while (next_record(&text, &record)) {
		if (record_is(&record, "startup"))
			record_set(&record, "time", now);
		TRY(adoption_add(&adoption, &record));
	}
	return record.error;
}

static void hear_profile(struct gateway *gateway, struct message *message)
{
	struct error *error = adopt_profile(gateway, message->data);

	if (error)
		gateway->error = error_advise(
			error_new("the other machine sent a bad record: %s", error->cause),
			"What came before it is in the profile. Check the coz over there.");
	error_free(error);
	close_at(&gateway->viewer);
	gateway->viewer = -1;
}

static void hear_exit(struct gateway *gateway, struct far_node *node, const char *status)
{
	node->has_exited = true;
	gateway->exited++;
	gateway->status = gateway->status ?: (int)(strtoul(status, NULL, 10) % 256);
	gateway->is_lost |= !isdigit((unsigned char)*status);
	link_say(&gateway->director, node->number, MESSAGE_LOST, "");
}

void relays_lose_link(struct gateway *gateway, const struct link *link)
{
	EACH (node, &gateway->nodes)
		if ((*node)->link == link && !(*node)->has_exited)
			hear_exit(gateway, *node, "");
}

static void hear_node(struct gateway *gateway, struct far_node *node, struct message *message)
{
	struct link *link = node->link;

	node->has_answered = true;
	if (message->kind == MESSAGE_RECORDS || message->kind == MESSAGE_PROFILE)
		supply_look_for_sources(&gateway->supply, link, message);
	if (message->kind == MESSAGE_OUTPUT || message->kind == MESSAGE_ERRORS) {
		if (message->kind == MESSAGE_ERRORS)
			gateway->errand->show_status(NULL);
		receiver_hear(message->kind == MESSAGE_OUTPUT ? &node->output : &node->errors, link,
			      message);
	} else if (concerns_director(message->kind)) {
		link_send(&gateway->director, *message);
	} else if (message->kind == MESSAGE_PROFILE && !gateway->is_joined) {
		hear_profile(gateway, message);
	} else if (message->kind == MESSAGE_TAKEN) {
		sender_hear(&gateway->input, message);
	} else if (message->kind == MESSAGE_STATUS) {
		gateway->errand->show_status(message->data);
	} else if (message->kind == MESSAGE_DEBUG_INFO) {
		supply_debug_info(link, message);
	} else if (message->kind == MESSAGE_SOURCE) {
		supply_take_source(&gateway->supply, message);
	} else if (message->kind == MESSAGE_ECHO) {
		link_send(link, *message);
	} else if (message->kind == MESSAGE_EXIT) {
		hear_exit(gateway, node, message->data);
	}
	gateway->wants_report |= message->kind == MESSAGE_REPORT;
}

/* Once its ranks have ended, a launcher only complains that they did. */
static void hear_noise(struct gateway *gateway, const struct message *message)
{
	if (!gateway->nodes.count && ftell(text_stream(&gateway->printed)) < MOST_PRINTED)
		fputs(message->data, text_stream(&gateway->printed));
	if (gateway->expected && gateway->exited == gateway->expected)
		return;
	gateway->errand->show_status(NULL);
	write_fully(STDERR_FILENO, message->data, message->size);
}

void relays_hear_command(struct gateway *gateway, struct link *link, struct message *message)
{
	struct far_node *node = table_get(&gateway->by_number, message->node, 0);

	if (message->kind == MESSAGE_NOISE) {
		hear_noise(gateway, message);
		return;
	}
	gateway->heard = clock_now();
	if (message->kind == MESSAGE_GREETING)
		gateway->error = hear_greeting(gateway, link, message);
	else if (node && !node->has_exited)
		hear_node(gateway, node, message);
}

void relays_hear_director(struct gateway *gateway, const struct message *message)
{
	if (message->kind != MESSAGE_FINISHED) {
		relays_send_down(gateway, *message);
		return;
	}
	gateway->is_finished = true;
	gateway->recorder.has_gaps = message->size;
	gateway->unwritten = message->size ? error_from_message(message->data) : NULL;
}
