/* coz attach */
#include "cli/commands.h"

#include "cli/front.h"
#include "cli/status_line.h"
#include "lib/linux/launch.h"
#include "lib/symbols/program.h"

#include <limits.h>

static const char help[] =
	"Usage: coz attach [OPTIONS] PID...\n\n"
	"Profiles running processes until --duration, their exit or Ctrl-C, and leaves them as they were.\n"
	"LOC is FILE:LINE, a function or *ADDRESS. A DURATION is like 500ms, 20s or 2m.\n\n";

static volatile sig_atomic_t interrupted;

static void on_signal(const siginfo_t *info)
{
	interrupted |= info->si_signo != SIGCHLD;
	writes_lose_patience = interrupted;
}

static struct error *parse(int argc, char **argv, struct options *options, bool *wants_help,
			   pid_list *pids)
{
	TRY(read_run_options(argc, argv, false, options, wants_help));
	if (*wants_help)
		return NULL;
	if (options->end_to_end || options->repeat > 1)
		return error_advise(
			error_new("--end-to-end and --repeat need to start the program"),
			"Use `coz run`.");
	for (int i = optind; i < argc; i++) {
		bool is_new = true;
		long pid;

		TRY(parse_integer("process id", argv[i], 1, INT_MAX, &pid));
		EACH (known, pids)
			is_new &= *known != pid;
		if (is_new)
			PUSH(pids, (pid_t)pid);
	}
	return NULL;
}

static struct error *check_process(pid_t pid)
{
	TRY(process_check_id(pid));
	if (process_state(pid) == 'Z')
		return error_advise(
			error_new(
				"the main thread of process %d has ended, and the others cannot be attached to",
				pid),
			"Start the program with `coz run` instead.");
	return program_check_process(pid);
}

static char *executable_of(pid_t pid)
{
	AUTO_FREE char *link = text_format("/proc/%d/exe", pid);

	return realpath(link, NULL) ?: copy_string("");
}

/* A node is one service. */
static struct error *check_likeness(const struct options *options, const pid_list *pids)
{
	AUTO_FREE char *first = executable_of(pids->items[0]);

	EACH (pid, pids) {
		AUTO_FREE char *other = executable_of(*pid);

		if (options->join && !options->service && strcmp(first, other) != 0)
			return error_advise(
				error_new(
					"processes %d and %d are different programs, and would join as one",
					pids->items[0], *pid),
				"Give each its own `coz attach --join`, or name them together with --service.");
	}
	return NULL;
}

static bool program_goes_on(struct session *session)
{
	EACH (process, &session_processes(session)->list)
		if (!(*process)->is_load && process_state((*process)->pid) != 'Z')
			return true;
	return false;
}

struct attachment {
	struct session *session;
	struct status_line line;
};

static enum next_turn take_turn(void *front_end)
{
	struct attachment *attachment = front_end;
	struct session *session = attachment->session;

	show_notice(session, &attachment->line);
	if (interrupted || !program_goes_on(session) || session_is_done(session) ||
	    session_load_is_over(session) || session_has_stood_down(session))
		return NO_MORE_TURNS;
	status_line_update(&attachment->line, session);
	return TURN_WHEN_DUE;
}

static struct error *profile_processes(struct session *session, struct options *options,
				       const pid_list *pids)
{
	AUTO_FREE char *command = process_command(pids->items[0]);
	struct attachment attachment = { session, { .is_wanted = options->verbosity >= 0 } };

	EACH (pid, pids)
		TRY(session_attach(session, *pid));
	TRY(session_begin_run(session, options, command, pids->items[0]));
	list_locations(session);

	struct error *error = session_follow(session, take_turn, &attachment);

	status_line_erase(&attachment.line);
	return error;
}

static struct error *attach(struct options *options, const pid_list *pids)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, 0 };
	struct session *session;

	TRY(options_check(options));
	EACH (pid, pids)
		TRY(check_process(*pid));
	TRY(check_likeness(options, pids));
	TRY(create_session(&session));
	session_catch_signals(session, caught, on_signal);

	struct error *error = profile_processes(session, options, pids);
	struct error *unwritten = session_end_run(session);
	struct error *const troubles[] = { unwritten, session_release(session) };

	if (!error)
		show_report(session);
	for (size_t i = 0; i < COUNT_OF(troubles); i++)
		if (troubles[i])
			error_exit_status(troubles[i]);
	session_destroy(session);
	return error;
}

int command_attach(int argc, char **argv)
{
	AUTO(options_clear) struct options options = options_default();
	bool wants_help = false;
	AUTO_FREE pid_list pids = { 0 };
	int status = 0;
	struct error *error = parse(argc, argv, &options, &wants_help, &pids);

	if (!error && wants_help) {
		fputs(help, stdout);
		print_run_options(false);
		return finish_output();
	}
	if (!error && !pids.items)
		error = error_advise(error_new("attach takes one process id, or several"),
				     "For example: coz attach -p FUNCTION --duration 20s 1234");
	else if (!error)
		error = is_for_another_machine(&options) ?
				profile_elsewhere(&options, argv, argv + optind, &status) :
				attach(&options, &pids);
	return error ? error_exit_status(error_with_status(error, STATUS_CANNOT_START)) : status;
}
