/* coz serve-gdb: takes requests from a socket, or on a remote target from a file. */
#include "cli/commands.h"

#include "cli/serve/server.h"
#include "lib/base/clock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#define LOOK_EVERY (50 * MILLISECOND)
/* Under a software watchpoint a program that runs is nearly always held. */
#define LONGEST_HOLD (30 * SECOND)

/* REQUEST FOLDER, then its own words. */
static struct error *perform(struct server *server, char *message)
{
	static const struct {
		const char *name;
		size_t least;
		request_function *perform;
	} requests[] = {
		{ "check-option", 2, check_option },
		{ "check-location", 3, check_location },
		{ "check-condition", 2, check_condition },
		{ "launch", 1, prepare_launch },
		{ "append", 2, append_profile },
		{ "begin", 4, begin_run },
		{ "end", 2, end_run },
		{ "unpatch", 2, unpatch },
		{ "interrupted", 1, note_interruption },
		{ "slowed", 1, note_slowing },
		{ "slowed-earlier", 1, note_earlier_slowing },
		{ "flush", 0, flush_run },
		{ "points", 0, list_points },
		{ "threads", 0, list_threads },
		{ "status", 1, tell_status },
		{ "take-over", 1, take_over },
		{ "detour", 2, plan_detour },
		{ "moment", 5, choose_moment },
		{ "usable", 3, list_usable },
		{ "alarm", 1, set_alarm },
		{ "explain", 1, explain_outcome },
		{ "release", 0, release_rest },
	};
	AUTO_FREE word_list words = message_words(message);

	server->alarm.left = 0;
	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		if (words.count < 2 + requests[i].least ||
		    strcmp(words.items[0], requests[i].name) != 0)
			continue;
		if (!server->remote_profile && *words.items[1] && chdir(words.items[1]) != 0)
			return error_from_errno("cannot enter %s", words.items[1]);
		return requests[i].perform(server, words.items + 2, words.count - 2);
	}
	return unknown_request();
}

/* On a remote target the reply ends with what has been added to the profile. */
static void add_new_records(struct server *server)
{
	AUTO_FREE char *records = read_small_file("%s", server->remote_profile);

	add_data(&server->data, "%s", records ?: "");
	if (truncate(server->remote_profile, 0) != 0)
		say(&server->reply,
		    error_from_errno("cannot empty the target's copy of the profile"));
}

static void answer(struct server *server, char *message, int out)
{
	server->awaits_sigstop = 0;

	struct error *error = perform(server, message);
	const bool is_error = error;

	say(&server->reply, error);
	if (server->remote_profile)
		add_new_records(server);
	send_reply(out, is_error, &server->reply, &server->data);
}

static void answer_plugin(void *server, char *message)
{
	answer(server, message, PLUGIN);
}

/* Returns false once gdbserver has gone, or has had all that it needs. */
static bool read_mailbox(struct server *server, byte_buffer *input)
{
	static long tracer;
	char bytes[4096];
	ssize_t size;

	while ((size = pread(COZ_REQUEST_DESCRIPTOR, bytes, sizeof bytes, (off_t)input->count)) > 0)
		for (ssize_t i = 0; i < size; i++)
			PUSH(input, bytes[i]);
	if (message_is_whole(input) && ftruncate(COZ_REQUEST_DESCRIPTOR, 0) == 0 &&
	    ftruncate(COZ_REPLY_DESCRIPTOR, 0) == 0) {
		server->leaves = 0;
		lseek(COZ_REPLY_DESCRIPTOR, 0, SEEK_SET);
		write_fully(COZ_REPLY_DESCRIPTOR, input->items, strlen(input->items) + 1);
		answer(server, input->items + strlen(input->items) + 1, COZ_REPLY_DESCRIPTOR);
		input->count = 0;
	}
	if (tracer <= 0 && (tracer = process_status_field(find_traced(server), "TracerPid")) > 0)
		server->leaves = 0;
	return (tracer <= 0 || !strchr("Z", process_state((pid_t)tracer))) &&
	       (!server->leaves || clock_now() < server->leaves);
}

static int open_private_file(const char *name, int descriptor)
{
	AUTO_CLOSE const int file = memfd_create(name, MFD_CLOEXEC);

	return fchmod(file, 0600) == 0 ? fcntl(file, F_DUPFD_CLOEXEC, descriptor) : -1;
}

static struct error *open_mailbox(struct server *server)
{
	if (open_private_file("coz-request", COZ_REQUEST_DESCRIPTOR) != COZ_REQUEST_DESCRIPTOR ||
	    open_private_file("coz-reply", COZ_REPLY_DESCRIPTOR) != COZ_REPLY_DESCRIPTOR)
		return error_from_errno("cannot make a file in memory");

	AUTO_FREE char *path = text_format("/proc/self/fd/%d", open_private_file("coz-profile", 0));

	server->remote_profile = name_of(path);
	server->leaves = clock_now() + 10 * SECOND;
	return NULL;
}

static bool is_held_by_gdb(pid_t pid)
{
	AUTO_FREE pid_list threads = threads_of(pid);

	EACH (thread, &threads)
		if (!strchr("tZ", process_state(*thread)))
			return false;
	return threads.count > 0;
}

/* GDB's own work does not count: a Ctrl-C during it would drop the script, and say only "Quit". */
static void tend_alarm(struct alarm *alarm)
{
	const uint64_t now = clock_now(), passed = now - alarm->tended;

	alarm->tended = now;
	if (alarm->pid && now - alarm->set < LONGEST_HOLD && is_held_by_gdb(alarm->pid))
		return;
	alarm->left -= MIN(passed, alarm->left);
	if (!alarm->left && plugin_process() > 0)
		kill(plugin_process(), SIGINT);
}

static enum next_turn take_turn(void *front_end)
{
	struct server *server = front_end;

	if (server->alarm.left)
		tend_alarm(&server->alarm);
	if (clock_now() >= server->next_look ||
	    (server->stops_program && session_is_done(server->session))) {
		tend_run(server);
		tend_attached(server);
		server->next_look = clock_now() + LOOK_EVERY;
	}
	if (!(server->remote_profile ? read_mailbox(server, &server->input) :
				       read_requests(&server->input, answer_plugin, server)))
		return NO_MORE_TURNS;
	return server->remote_profile || server->alarm.left || server->stops_program ?
		       TURN_SOON :
		       TURN_WHEN_DUE;
}

static bool is_traced(pid_t pid)
{
	AUTO_FREE pid_list threads = threads_of(pid);

	EACH (thread, &threads)
		if (process_status_field(*thread, "TracerPid") > 0)
			return true;
	return false;
}

/* GDB has died, and a SIGSTOP that it would have taken would stop the process for good. Its files
 * close before it lets go, and the stop may come later still, so the process's state tells nothing.
 */
static void cancel_stop(pid_t pid)
{
	const uint64_t give_up = clock_now() + 2 * SECOND;

	while (is_traced(pid) && clock_now() < give_up)
		usleep(1000);
	kill(pid, SIGCONT);
}

static void serve(struct server *server)
{
	error_free(session_follow(server->session, take_turn, server));
	/* A GDB that is dying may still hold its end, and then this stops the program. */
	if (!server->remote_profile)
		close(COZ_LIFELINE_DESCRIPTOR);
	if (server->awaits_sigstop || (server->stops_program && !server->remote_profile))
		cancel_stop(server->awaits_sigstop ?: server->debugged);
	stop_recording(server);
	patcher_disable_all(&session_counting(server->session)->patcher);
	error_free(session_release(server->session));
	CLEAR(&server->input);
}

int command_serve(int argc, char **argv)
{
	static const int caught[] = { SIGIO, SIGCHLD, 0 };
	const bool is_remote =
		argc == 2 && strcmp(argv[1], "--remote") == 0 && getenv(COZ_SESSION_VARIABLE);
	struct server server = { 0 };
	struct error *error = is_remote ? open_mailbox(&server) : leave_gdb();

	if (is_remote)
		setsid();
	if (error || (error = session_create(true, is_remote ? getenv(COZ_SESSION_VARIABLE) : NULL,
					     &server.session)))
		return error_exit_status(error);
	session_catch_signals(server.session, caught, NULL);
	fcntl(PLUGIN, F_SETOWN, getpid());
	fcntl(PLUGIN, F_SETFL, O_ASYNC);
	serve(&server);
	error_free(server.failure);
	session_destroy(server.session);
	return 0;
}
