#include "cli/supervise.h"

#include "cli/front.h"
#include "cli/status_line.h"
#include "lib/base/clock.h"
#include "lib/linux/launch.h"
#include "lib/linux/proc.h"
#include "lib/symbols/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#define GRACE (5 * SECOND)

struct execution {
	pid_list signalled;
	struct session *session;
	struct status_line line;
	int status;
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
	/* What the terminal sent has reached the command too. */
	if (info->si_code != SI_KERNEL && command_pid > 0 && info->si_pid != command_pid)
		kill(command_pid, info->si_signo);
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
	AUTO_FREE char *list = read_small_file("/proc/self/task/%d/children", getpid());
	long pid;

	if (command_pid > 0)
		signal_once(execution, command_pid, number);
	for (char *at = list; at && (pid = strtol(at, &at, 10)) > 0;)
		signal_once(execution, (pid_t)pid, number);
}

/* Returns whether any child is left. */
static bool reap(struct execution *execution)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		session_note_exit(execution->session, pid, status);
		if (pid != command_pid)
			continue;
		command_pid = 0;
		execution->command_ended = clock_now();
		execution->status = execution->told_to_end ? 0 : exit_status_of(status);
	}
	return pid == 0;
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

static char *join_words(char *const *words)
{
	struct text text = { 0 };

	for (char *const *word = words; *word; word++)
		fprintf(text_stream(&text), "%s%s", word == words ? "" : " ", *word);
	return text_finish(&text);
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
	prctl(PR_SET_CHILD_SUBREAPER, 1);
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
			session_finish_execution(session);
		*status = *status ?: execution.status;
		failure = execution.failure;
	}
	failure = failure ?: session_end_run(session);
	if (failure)
		error_exit_status(failure);
	return NULL;
}
