#include "cli/supervise.h"

#include "cli/front.h"
#include "cli/status_line.h"
#include "lib/base/clock.h"
#include "lib/linux/family.h"
#include "lib/linux/proc.h"
#include "lib/linux/relay.h"
#include "lib/symbols/program.h"

#include <sys/wait.h>

#define GRACE (5 * SECOND)

struct execution {
	pid_list signalled;
	struct session *session;
	struct status_line line;
	int status; /* as waitpid gives it */
	bool told_of_descendants, told_of_locations;
	uint64_t told_to_end, command_ended;
	struct error *failure; /* to write the profile */
};

static void execution_clear(struct execution *execution)
{
	CLEAR(&execution->signalled);
}

static volatile sig_atomic_t command_pid, interrupted, suspended;

static void on_signal(const siginfo_t *info)
{
	if (info->si_signo == SIGCHLD)
		return;
	if (info->si_signo == SIGTSTP)
		suspended = true;
	else if (info->si_signo != SIGUSR1 && info->si_signo != SIGUSR2)
		interrupted = info->si_signo;
	writes_lose_patience |= interrupted;
	relay_signal(info, command_pid);
}

static pid_list descendants(const struct execution *execution)
{
	return family_children(session_processes(execution->session)->segment->ticket);
}

/* To many servers a second signal means "abort". */
static void signal_once(struct execution *execution, pid_t pid, int number)
{
	EACH (signalled, &execution->signalled)
		if (*signalled == pid)
			return;
	PUSH(&execution->signalled, pid);
	kill(pid, number);
}

/* Orphans become our children, so this reaches each process tree at its root. */
static void signal_children(struct execution *execution, int number)
{
	AUTO_FREE pid_list children = descendants(execution);

	if (command_pid > 0)
		signal_once(execution, command_pid, number);
	EACH (child, &children)
		signal_once(execution, *child, number);
}

/* Returns whether the command or any descendant is left. */
static bool reap(struct execution *execution)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		session_note_exit(execution->session, pid, status);
		family_note_exit(pid);
		if (pid != command_pid)
			continue;
		command_pid = 0;
		execution->command_ended = clock_now();
		execution->status = execution->told_to_end ? 0 : status;
		relay_note_status(status);
	}

	AUTO_FREE pid_list children = command_pid ? (pid_list){ 0 } : descendants(execution);

	return command_pid || children.count;
}

/* Ctrl-Z stops us only if it has stopped the command, which may ignore it. */
static void follow_suspension(struct execution *execution)
{
	struct sigaction caught;

	if (!suspended || command_pid <= 0 || process_state(command_pid) != 'T')
		return;
	suspended = false;
	status_line_erase(&execution->line);
	session_suspend(execution->session);
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &caught);
	raise(SIGTSTP);
	sigaction(SIGTSTP, &caught, NULL);
	if (process_state(command_pid) == 'T')
		kill(command_pid, SIGCONT);
}

static void say(struct execution *execution, struct error *notice)
{
	status_line_erase(&execution->line);
	if (session_options(execution->session)->verbosity >= 0)
		error_print(notice, stderr);
	error_free(notice);
}

static bool only_load_is_left(const struct execution *execution)
{
	EACH (process, &session_processes(execution->session)->list)
		if (!(*process)->is_load)
			return false;
	return command_pid == 0;
}

static void end_if_due(struct execution *execution)
{
	struct session *session = execution->session;
	const uint64_t now = clock_now();

	if (only_load_is_left(execution))
		session_stop_load(session);
	if (!execution->told_to_end && !only_load_is_left(execution) &&
	    (session_load_is_over(session) || session_is_done(session))) {
		execution->told_to_end = now;
		/* Shutting down is not part of the profile. */
		if (session_options(session)->repeat == 1 || session_is_done(session))
			execution->failure = session_end_run(session);
		status_line_erase(&execution->line);
		session_stop_load(session);
		signal_children(execution, SIGTERM);
	} else if (execution->told_to_end && command_pid == 0) {
		signal_children(execution, SIGTERM);
	}
}

static void explain_waiting(struct execution *execution)
{
	const uint64_t since = execution->told_to_end ?: execution->command_ended;

	if (execution->told_of_descendants || !since || clock_now() - since < GRACE)
		return;
	execution->told_of_descendants = true;
	say(execution,
	    error_advise(error_new(execution->told_to_end ?
					   "the program is still running after SIGTERM" :
					   "the command has ended, but its descendants run on"),
			 "Ctrl-C gives the report now, and leaves them running."));
}

static enum next_turn take_turn(void *front_end)
{
	struct execution *execution = front_end;
	struct session *session = execution->session;

	if (!execution->told_of_locations && session_state(session) == SESSION_RUNNING)
		list_locations(session);
	execution->told_of_locations |= session_state(session) == SESSION_RUNNING;
	show_notice(session, &execution->line);
	if (!reap(execution) ||
	    (interrupted && (command_pid == 0 || execution->told_of_descendants)))
		return NO_MORE_TURNS;
	relay_tend();
	follow_suspension(execution);
	end_if_due(execution);
	explain_waiting(execution);
	if (session_state(session) != SESSION_IDLE)
		status_line_update(&execution->line, session);
	return TURN_WHEN_DUE;
}

static struct error *follow(struct execution *execution)
{
	execution->told_of_locations = session_state(execution->session) == SESSION_RUNNING;

	struct error *error = session_follow(execution->session, take_turn, execution);

	if (error) {
		/* It is held before main(), so it has done nothing yet. */
		signal_children(execution, SIGKILL);
		waitpid(command_pid, NULL, 0);
	}
	session_stop_load(execution->session);
	status_line_erase(&execution->line);
	return error;
}

struct error *supervise(struct session *session, struct options *options, char *const *arguments,
			void (*started)(pid_t), int *status)
{
	static const int caught[] = { SIGCHLD, SIGINT,	SIGQUIT, SIGTERM, SIGHUP,
				      SIGUSR1, SIGUSR2, SIGTSTP, 0 };
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *command = join_words(arguments);
	struct error *failure = NULL;

	TRY(find_command(arguments[0], &path));
	TRY(program_check(path));
	TRY(session_begin_run(session, options, command, 0));
	session_catch_signals(session, caught, on_signal);
	family_begin();
	relay_tend();
	*status = 0;
	for (long done = 0;
	     done < session_options(session)->repeat && session_state(session) != SESSION_IDLE &&
	     !interrupted && !session_is_done(session);
	     done++) {
		AUTO(execution_clear)
		struct execution execution = { .session = session,
					       .line.is_wanted =
						       session_options(session)->verbosity >= 0 };
		pid_t pid;

		session_expect_execution(session);
		TRY(session_launch(session, path, arguments, &pid));
		command_pid = pid;
		if (started)
			started(pid);
		TRY(follow(&execution));
		if (!interrupted && !execution.told_to_end)
			session_finish_execution(session, execution.status);
		*status = *status ?: exit_status_of(execution.status);
		failure = execution.failure;
	}
	failure = failure ?: session_end_run(session);
	if (failure)
		error_exit_status(failure);
	return NULL;
}
