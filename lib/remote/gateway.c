#include "lib/remote/gateway_state.h"

#include "lib/base/system.h"
#include "lib/linux/launch.h"
#include "lib/linux/relay.h"
#include "lib/profile/live.h"

#include <sys/param.h>
#include <sys/wait.h>

/* For a coz that has greeted us to show that it hears us too. */
#define TIME_TO_ANSWER (10 * SECOND)
#define TIME_TO_FINISH (10 * SECOND)
/* A link that has been silent for this long is told of, and Ctrl-C then gives it up. */
#define LONG_SILENCE (3 * SECOND)

enum { NO_SIGNAL, SENT, TYPED };

static volatile sig_atomic_t pending[NSIG];
/* By a signal that the other end has not been heard after. */
static volatile sig_atomic_t interrupted;

static void on_signal(const siginfo_t *info)
{
	const int number = info->si_signo;

	relay_signal(info, 0);
	pending[number] = number == SIGCHLD ? NO_SIGNAL : signal_is_typed(info) ? TYPED : SENT;
	interrupted |= number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2;
	writes_lose_patience = interrupted;
}

static void pass_signals_on(struct gateway *gateway)
{
	for (int number = 1; number < NSIG && gateway->nodes.count; number++) {
		if (!pending[number])
			continue;

		AUTO_FREE char *text = text_format(
			"%d%s", number, pending[number] == TYPED ? " " TYPED_SIGNAL : "");

		pending[number] = NO_SIGNAL;
		gateway->signalled = clock_now();
		relays_tell_all(gateway, MESSAGE_SIGNAL, text);
	}
}

/* A job in the background would be stopped for reading its terminal. */
static struct pollfd watch_input(const struct gateway *gateway)
{
	const pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground < 0 || foreground == getpgrp() ? sender_watch(&gateway->input) :
							   (struct pollfd){ .fd = -1 };
}

static void wait_for_news(struct gateway *gateway, uint64_t until)
{
	enum {
		INPUT,
		SIDE_DOOR,
		COMMAND,
		ERRORS = COMMAND + 2,
		DIRECTOR = ERRORS + 2,
		SIDE_LINKS = DIRECTOR + 2
	};
	const size_t streams = SIDE_LINKS + 2 * gateway->command.side_links.count;
	AUTO_FREE struct pollfd *entries =
		allocate(streams + 2 * gateway->nodes.count, sizeof *entries);
	const uint64_t now = clock_now();
	size_t count = streams;

	entries[INPUT] = watch_input(gateway);
	link_watch(&gateway->command.link, entries + COMMAND);
	link_watch(&gateway->command.errors, entries + ERRORS);
	link_watch(&gateway->director, entries + DIRECTOR);
	entries[SIDE_DOOR] = (struct pollfd){ gateway->command.side_door.socket, POLLIN, 0 };
	for (size_t i = 0; i < gateway->command.side_links.count; i++)
		link_watch(gateway->command.side_links.items[i], entries + SIDE_LINKS + 2 * i);
	EACH (node, &gateway->nodes) {
		count += (entries[count] = receiver_watch(&(*node)->output)).fd >= 0;
		count += (entries[count] = receiver_watch(&(*node)->errors)).fd >= 0;
	}
	poll(entries, count, (int)howmany(until - MIN(now, until), MILLISECOND));
	if (entries[INPUT].revents)
		sender_read(&gateway->input, gateway->reader->link);
	if (entries[SIDE_DOOR].revents)
		command_admit(&gateway->command);
	for (size_t i = 0; count > streams && i < gateway->nodes.count; i++) {
		struct far_node *node = gateway->nodes.items[i];

		receiver_write(&node->output, node->link);
		receiver_write(&node->errors, node->link);
	}
}

static void hear_director(struct gateway *gateway)
{
	struct message message;

	link_write(&gateway->director);
	link_read(&gateway->director);
	while (link_next(&gateway->director, &message))
		relays_hear_director(gateway, &message);
	if (gateway->director.is_closed && gateway->director.in >= 0) {
		relays_tell_all(gateway, MESSAGE_LOST, "");
		link_close(&gateway->director);
	}
}

static void hear_link(struct gateway *gateway, struct link *link, struct link *answers)
{
	struct message message;

	link_write(link);
	link_read(link);
	while (!gateway->error && link_next(link, &message))
		relays_hear_command(gateway, answers, &message);
}

static void hear_command(struct gateway *gateway)
{
	struct remote_command *command = &gateway->command;

	hear_link(gateway, &command->link, &command->link);
	hear_link(gateway, &command->errors, &command->link);
	EACH (link, &command->side_links) {
		hear_link(gateway, *link, *link);
		if ((*link)->is_closed && (*link)->in >= 0) {
			relays_lose_link(gateway, *link);
			link_close(*link);
		}
	}
}

static struct error *check_hearing(const struct gateway *gateway, uint64_t now)
{
	EACH (node, &gateway->nodes)
		if (!(*node)->has_answered && now - (*node)->greeted > TIME_TO_ANSWER)
			return error_advise(
				error_new("`%s` does not pass its input on to coz",
					  gateway->command.text),
				"Give docker or kubectl -i, and Open MPI --stdin all. Take -n from ssh.");
	return NULL;
}

static void mind_silence(struct gateway *gateway, uint64_t now, uint64_t last_beat)
{
	const struct options *options = gateway->errand->options;
	const uint64_t told = gateway->heard + LONG_SILENCE;
	const uint64_t began = gateway->nodes.items[0]->greeted;

	if (now < told || !gateway->nodes.items[0]->has_answered)
		return;
	gateway->is_lost =
		interrupted || (options->duration &&
				now > began + options->wait + options->duration + LONG_SILENCE);
	if (gateway->is_lost) {
		link_close(&gateway->command.link);
		link_close(&gateway->command.errors);
	} else if (last_beat < told && options->verbosity >= 0) {
		gateway->errand->show_status(NULL);
		error_exit_status(error_advise(
			error_new("the link through `%s` has fallen silent", gateway->command.text),
			"The program goes on unpaused. Ctrl-C gives up waiting."));
	}
}

static void beat(struct gateway *gateway, uint64_t now, uint64_t last_beat)
{
	if (!gateway->nodes.count)
		return;
	relays_tell_all(gateway, MESSAGE_HEARTBEAT, "");
	gateway->error = gateway->error ?: check_hearing(gateway, now);
	/* It may have been we who were stopped. */
	if (now - last_beat > SECOND)
		gateway->heard = now;
	mind_silence(gateway, now, last_beat);
	if (gateway->viewer < 0 && (gateway->viewer = live_accept(gateway->recorder.viewers)) >= 0)
		relays_tell_all(gateway, MESSAGE_TOTALS, "");
}

static bool has_output_left(const struct gateway *gateway)
{
	EACH (node, &gateway->nodes)
		if (bytes_size(&(*node)->output.queued) || bytes_size(&(*node)->errors.queued))
			return true;
	return false;
}

static bool goes_on(const struct gateway *gateway)
{
	const struct remote_command *command = &gateway->command;

	if (gateway->error || (interrupted && !gateway->nodes.count))
		return false;
	if ((gateway->expected && gateway->exited == gateway->expected) ||
	    (command->link.is_closed && (command->errors.is_closed || gateway->expected == 1)))
		return has_output_left(gateway) && !interrupted;
	return true;
}

static bool have_all_answered(const struct gateway *gateway)
{
	EACH (node, &gateway->nodes)
		if (!(*node)->has_answered)
			return false;
	return gateway->nodes.count;
}

static void relay(struct gateway *gateway)
{
	for (uint64_t last_beat = clock_now(); goes_on(gateway);) {
		wait_for_news(gateway, last_beat + HEARTBEAT);
		hear_command(gateway);
		hear_director(gateway);
		pass_signals_on(gateway);
		if (gateway->heard > gateway->signalled && have_all_answered(gateway))
			writes_lose_patience = interrupted = false;

		const uint64_t now = clock_now();

		if (now < last_beat + HEARTBEAT)
			continue;
		beat(gateway, now, last_beat);
		last_beat = now;
	}
	gateway->errand->show_status(NULL);
	gateway->is_lost |= gateway->exited < gateway->expected;
	if (interrupted && has_output_left(gateway))
		error_exit_status(error_new("the rest of the program's output was not written"));
}

static void finish_profile(struct gateway *gateway)
{
	struct recorder *recorder = &gateway->recorder;
	const bool is_first = gateway->copy >= 0;
	const uint64_t give_up = clock_now() + TIME_TO_FINISH;

	EACH (node, &gateway->nodes)
		link_say(&gateway->director, (*node)->number, MESSAGE_LOST, "");
	/* A director waits for its first node, even if none will come. */
	if (is_first)
		link_say(&gateway->director, ALL_NODES, MESSAGE_END, "");
	while ((is_first ? !gateway->is_finished : bytes_size(&gateway->director.unsent)) &&
	       link_wait(&gateway->director, give_up))
		hear_director(gateway);
	if (is_first)
		hub_read_copy(gateway->copy, recorder);
	else if (gateway->is_lost && !gateway->error && recorder->profile.runs.count)
		record_warning(
			recorder, "node-lost",
			"The link to the other machine was lost. The experiments that had finished stand.\n"
			"Run again, or attach to the program; the results add up.");
	if (recorder->profile.runs.count &&
	    (gateway->wants_report || (gateway->is_lost && recorder->profile.experiments.count)))
		gateway->errand->report(gateway->errand->options, recorder);

	struct error *unwritten = error_first(gateway->unwritten, TAKE(recorder->failure));

	if (unwritten)
		error_exit_status(unwritten);
}

static struct error *conclude(struct gateway *gateway)
{
	/* Until then no program can be at work there. */
	const int status = command_end(&gateway->command, !have_all_answered(gateway) &&
								  (gateway->error || interrupted));
	AUTO_FREE char *printed = text_finish(&gateway->printed);

	if (gateway->error)
		return gateway->error;
	if (!gateway->nodes.count || !gateway->nodes.items[0]->has_answered)
		return command_explain(&gateway->command, status, printed);
	if (gateway->is_lost)
		return error_advise(
			error_new("lost the coz that `%s` had reached", gateway->command.text),
			"The program may be running there still, unpaused.");
	return NULL;
}

static void gateway_clear(struct gateway *gateway)
{
	EACH (node, &gateway->nodes) {
		stream_close(&(*node)->output);
		stream_close(&(*node)->errors);
	}
	table_clear(&gateway->by_number, free);
	CLEAR(&gateway->nodes);
	stream_close(&gateway->input);
	supply_clear(&gateway->supply);
	recorder_clear(&gateway->recorder);
	close_at(&gateway->viewer);
	close_at(&gateway->copy);
	link_close(&gateway->director);
}

struct error *gateway_run(const struct errand *errand, int *status)
{
	static const int caught[] = {
		SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, 0
	};
	AUTO(gateway_clear)
	struct gateway gateway = { errand,
				   .input = { -1, 1, .kind = MESSAGE_INPUT },
				   .recorder = { .file = -1, .viewers = -1 },
				   .viewer = -1,
				   .director = { -1, -1, .is_closed = true },
				   .copy = -1 };

	TRY(options_check(errand->options));
	launch_prepare(NULL, caught, on_signal);
	TRY(errand->options->join ? relays_join(&gateway) :
				    recorder_open(&gateway.recorder, errand->options->output));
	TRY(command_start(&gateway.command, errand->options->on));
	relay(&gateway);
	finish_profile(&gateway);
	*status = gateway.status;
	relay_note_status(*status > 128 ? W_EXITCODE(0, *status - 128) : 0);
	return conclude(&gateway);
}
