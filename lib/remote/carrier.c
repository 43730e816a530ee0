#include "lib/remote/carrier.h"

#include "config.h"
#include "lib/base/system.h"
#include "lib/link/protocol.h"
#include "lib/linux/job.h"
#include "lib/linux/launch.h"
#include "lib/linux/relay.h"
#include "lib/remote/command.h"
#include "lib/remote/streams.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>

#define TIME_FOR_ARGUMENTS (60 * SECOND)

struct carrier {
	struct link up, node;
	uint32_t number;
	struct stream streams[3]; /* by their descriptors */
	pid_t keepers[3];
};

static volatile sig_atomic_t node_pid;

static void on_signal(const siginfo_t *info)
{
	/* A hang-up is the link's, and the program outlives that. */
	if (node_pid > 0 && info->si_signo != SIGCHLD && info->si_signo != SIGHUP)
		kill(node_pid, info->si_signo);
}

static void make_raw(int file)
{
	struct termios modes;

	if (tcgetattr(file, &modes) != 0)
		return;
	cfmakeraw(&modes);
	tcsetattr(file, TCSANOW, &modes);
}

/* Open MPI gives a rank a terminal for its output, which may cut a line anywhere, and then mixes
 * the pieces of all ranks. Its errors go through a pipe, which can be made to keep each write
 * whole. */
static struct link open_uplink(struct job job)
{
	const int side_door = job.ranks ? meeting_visit(getenv(SIDE_DOOR_VARIABLE) ?: "") : -1;

	unsetenv(SIDE_DOOR_VARIABLE);
	if (side_door >= 0)
		return link_open(side_door, side_door);

	const bool is_mixed = job.ranks && isatty(STDOUT_FILENO) &&
			      fcntl(STDERR_FILENO, F_GETPIPE_SZ) > 0 &&
			      fcntl(STDERR_FILENO, F_SETFL, O_DIRECT) == 0;

	make_raw(STDIN_FILENO);
	make_raw(STDOUT_FILENO);

	struct link link =
		link_open(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3),
			  fcntl(is_mixed ? STDERR_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));

	link.writes_lines = is_mixed;
	return link;
}

static void greet(struct carrier *carrier, struct job job)
{
	struct text text = { 0 };
	FILE *out = begin_line(&text, "greeting");

	put_count(out, "protocol", LINK_PROTOCOL);
	put_text(out, "version", PACKAGE_VERSION);
	put_count(out, "ranks", job.ranks);
	end_line(out);
	link_send_text(&carrier->up, carrier->number, MESSAGE_GREETING, &text);
}

static void split_arguments(const struct message *message, struct posting *posting)
{
	VECTOR(char *) words = { 0 };

	posting->is_joined = strcmp(message->data, "joined") == 0;
	for (size_t at = strlen(message->data) + 1; at < message->size;
	     at += strlen(message->data + at) + 1)
		PUSH(&words, copy_string(message->data + at));
	posting->argc = (int)words.count;
	PUSH(&words, NULL);
	posting->argv = words.items;
}

static bool await_arguments(struct carrier *carrier, struct posting *posting)
{
	const uint64_t give_up = clock_now() + TIME_FOR_ARGUMENTS;
	struct message message;

	while (!posting->argv && link_wait(&carrier->up, give_up))
		while (!posting->argv && link_next(&carrier->up, &message))
			if (message.kind == MESSAGE_ARGUMENTS && message.node == carrier->number)
				split_arguments(&message, posting);
	return posting->argc > 0;
}

/* If we were gone, the program's next write would kill it. So another process holds the pipe too,
 * and empties it from then on. It has another name, so that `pkill coz` does not reach it. */
static pid_t start_keeper(int stream, int lifeline)
{
	const pid_t pid = launch_helper((int[]){ stream, lifeline }, 2);
	char buffer[BUFSIZ];

	if (pid != 0)
		return pid;
	prctl(PR_SET_NAME, "pipe-keeper");
	if (read(lifeline, buffer, 1) == 0)
		while (read(stream, buffer, sizeof buffer) > 0)
			continue;
	_exit(0);
}

static int programs_end(int pipes[3][2], int file)
{
	return pipes[file][file != STDIN_FILENO];
}

static struct error *start_node(struct carrier *carrier, struct posting *posting,
				int (*be_node)(const struct posting *))
{
	int pipes[3][2], lifeline[2], ends[2];

	if (pipe2(pipes[0], O_CLOEXEC) != 0 || pipe2(pipes[1], O_CLOEXEC) != 0 ||
	    pipe2(pipes[2], O_CLOEXEC) != 0 || pipe2(lifeline, O_CLOEXEC) != 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno("cannot make a pipe");
	for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
		carrier->streams[file] =
			(struct stream){ pipes[file][file == STDIN_FILENO], carrier->number,
					 .kind = MESSAGE_INPUT + file };
		if (file != STDIN_FILENO)
			carrier->keepers[file] = start_keeper(pipes[file][0], lifeline[0]);
	}
	carrier->node = link_open(ends[0], ends[0]);
	posting->channel = ends[1];
	node_pid = launch_fork(&(variable_list){ 0 });
	for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
		if (node_pid == 0) {
			dup2(programs_end(pipes, file), file);
			stream_close(&carrier->streams[file]);
		}
		close(programs_end(pipes, file));
	}
	close(lifeline[0]);
	if (node_pid == 0) {
		close(lifeline[1]);
		link_close(&carrier->up);
		link_close(&carrier->node);
		exit(be_node(posting));
	}
	close(ends[1]);
	return node_pid < 0 ? error_from_errno("cannot start a process") : NULL;
}

static void hear_gateway(struct carrier *carrier, const struct message *message)
{
	if (message->kind == MESSAGE_INPUT) {
		receiver_hear(&carrier->streams[STDIN_FILENO], &carrier->up, message);
	} else if (message->kind == MESSAGE_TAKEN) {
		for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++) {
			sender_hear(&carrier->streams[file], message);
			/* Nobody reads it at home either, as the program should learn. */
			if (carrier->streams[file].file < 0 && carrier->keepers[file] > 0)
				kill(carrier->keepers[file], SIGKILL);
		}
	} else if (message->kind == MESSAGE_SIGNAL && ends_with(message->data, TYPED_SIGNAL)) {
		relay_as_if_typed((int)strtol(message->data, NULL, 10), node_pid);
	} else if (message->kind == MESSAGE_SIGNAL) {
		kill(node_pid, (int)strtol(message->data, NULL, 10));
	} else if (message->kind != MESSAGE_NOISE) {
		link_send(&carrier->node, *message);
	}
	if (message->kind == MESSAGE_HEARTBEAT)
		link_say(&carrier->up, carrier->number, MESSAGE_HEARTBEAT, "");
}

static void carry(struct carrier *carrier)
{
	enum { INPUT, OUTPUT, ERRORS, UP, NODE = UP + 2, ENTRIES = NODE + 2 };
	struct pollfd entries[ENTRIES];
	struct message message;

	while (link_next(&carrier->up, &message))
		if (message.node == carrier->number || message.node == ALL_NODES)
			hear_gateway(carrier, &message);
	link_watch(&carrier->up, entries + UP);
	link_watch(&carrier->node, entries + NODE);
	entries[INPUT] = receiver_watch(&carrier->streams[INPUT]);
	entries[OUTPUT] = sender_watch(&carrier->streams[OUTPUT]);
	entries[ERRORS] = sender_watch(&carrier->streams[ERRORS]);
	poll(entries, ENTRIES, -1);
	receiver_write(&carrier->streams[INPUT], &carrier->up);
	for (int file = OUTPUT; file <= ERRORS; file++)
		if (entries[file].revents)
			sender_read(&carrier->streams[file], &carrier->up);
	link_write(&carrier->up);
	link_write(&carrier->node);
	link_read(&carrier->up);
	link_read(&carrier->node);
	while (link_next(&carrier->node, &message))
		link_send(&carrier->up, message);
}

static int take_leave(struct carrier *carrier, struct job job)
{
	struct message message;
	int status = 0;

	waitpid(node_pid, &status, 0);
	node_pid = 0;

	AUTO_FREE char *text = text_format("%d", exit_status_of(status));

	sender_drain(&carrier->streams[STDOUT_FILENO], &carrier->up);
	sender_drain(&carrier->streams[STDERR_FILENO], &carrier->up);
	link_say(&carrier->up, carrier->number, MESSAGE_EXIT, WIFEXITED(status) ? text : "");
	for (const uint64_t linger = clock_now() + (job.ranks ? RANK_LINGERS : 0);
	     link_wait(&carrier->up, bytes_size(&carrier->up.unsent) ? NEVER : linger);)
		while (link_next(&carrier->up, &message))
			continue;
	return exit_status_of(status);
}

int carrier_serve(int (*be_node)(const struct posting *posting))
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM, 0 };
	const struct job job = job_of_launcher();
	struct carrier carrier = { open_uplink(job), .number = job.rank + 1 };
	struct posting posting = { .number = carrier.number };

	greet(&carrier, job);
	if (!await_arguments(&carrier, &posting))
		return STATUS_CANNOT_START;
	launch_prepare(NULL, caught, on_signal);

	struct error *error = start_node(&carrier, &posting, be_node);

	if (error)
		return error_exit_status(error_with_status(error, STATUS_CANNOT_START));
	while (!carrier.node.is_closed && !carrier.up.is_closed)
		carry(&carrier);
	/* With no link, the node leaves the program in peace. */
	return carrier.up.is_closed ? STATUS_CANNOT_START : take_leave(&carrier, job);
}
