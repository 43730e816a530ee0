/* coz track */
#include "cli/commands.h"

#include "cli/tracking.h"
#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/control/launch.h"
#include "lib/track/held.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static const char help[] = "Usage: coz track -c SPEC [-c SPEC]... [OPTIONS] COMMAND... | -p PID\n\n"
			   "Counts events in each thread, over time. It works on any program.\n"
			   "SPEC is a comma-separated list of [picN=]EVENT, sys[N], nouser[N] and\n"
			   "ATTRIBUTE[N][=VALUE]. Several -c take turns, one per interval.\n\n"
			   "  -p PID      count in a running process, until Ctrl-C\n"
			   "  -T SECONDS  the interval (default 1)\n"
			   "  -N COUNT    stop counting after this many intervals\n"
			   "  -f          follow children, and add the pid column\n"
			   "  -e          follow exec\n"
			   "  -t          add a column of time-stamp cycles\n"
			   "  -v          add init_lwp and fini_lwp rows\n"
			   "  -n          leave out the header\n"
			   "  -o FILE     write the rows there\n"
			   "  --json      one object for each row\n"
			   "  -D          print encodings and other detail\n\n"
			   "For example:\n"
			   "  coz track -fe -c task-clock,page-faults make\n\n";

struct session {
	struct tracking tracking;
	int signals;
	pid_t command; /* until it has been reaped */
	int status, write_error;
	bool is_interrupted;
};

/* Returns a descriptor that gives them. */
static int catch_signals(void)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };
	struct sigaction hangup;
	sigset_t set;

	launch_prepare(NULL, (const int[]){ SIGCHLD, 0 }, NULL);
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&set, caught[i]);
	/* As under nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void take_signals(struct session *session)
{
	int status;

	for (struct signalfd_siginfo info; read(session->signals, &info, sizeof info) > 0;) {
		if (info.ssi_signo == SIGCHLD) {
			if (session->command && waitpid(session->command, &status, WNOHANG) > 0) {
				session->command = 0;
				session->status = exit_status_of(status);
			}
			continue;
		}
		session->is_interrupted |= info.ssi_signo != SIGUSR1 && info.ssi_signo != SIGUSR2;
		/* What the terminal sent has reached the command too. */
		if (session->command && info.ssi_code != SI_KERNEL &&
		    (pid_t)info.ssi_pid != session->command)
			kill(session->command, (int)info.ssi_signo);
	}
}

static void flush_rows(struct session *session)
{
	FILE *out = session->tracking.rows.out;

	if ((fflush(out) != 0 || ferror(out)) && !session->write_error)
		session->write_error = errno ?: EIO;
}

static void follow(struct session *session)
{
	struct tracking *tracking = &session->tracking;
	struct tracker *tracker = &tracking->tracker;

	while (tracker->threads.count && !session->write_error &&
	       !tracking_has_all_samples(tracking)) {
		tracking_wait(tracking, session->signals, -1);
		take_signals(session);
		if (session->is_interrupted && !session->command) {
			tracker_settle(tracker);
			tracking_sample(tracking);
			break;
		}
		if (tracking_is_due(tracking)) {
			tracking_sample(tracking);
			if (!tracking_has_all_samples(tracking))
				tracker_next_set(tracker);
		}
		flush_rows(session);
	}
	tracker_let_go(tracker);
	flush_rows(session);
}

static void tell_troubles(struct session *session)
{
	struct error *trouble = tracker_trouble(&session->tracking.tracker);

	if (trouble)
		error_exit_status(trouble);
	if (session->tracking.tracker.left_at_exec)
		fputs("coz: counting ended at an exec\n  -e follows it.\n", stderr);
	errno = session->write_error;
	if (errno && errno != EPIPE)
		error_exit_status(error_from_errno("cannot write the rows, so counting ended"));
}

/* Rows about the first threads wait until all is well, so that a failure leaves -o as it was. */
static struct error *begin(struct tracking *tracking, pid_t pid)
{
	struct text first = { 0 };

	tracking->rows.out = text_stream(&first);
	if (!tracking->omits_header)
		rows_print_header(&tracking->rows);
	tracking_start_clock(tracking);

	struct error *error = tracker_attach(&tracking->tracker, pid);

	if (!error)
		error = tracking_open_output(tracking, stdout);
	if (error) {
		tracking->rows.out = text_stream(&first);
		tracker_let_go(&tracking->tracker);
		tracking->rows.out = NULL;
	}

	AUTO_FREE char *text = text_finish(&first);

	if (!error)
		fputs(text, tracking->rows.out);
	return error;
}

static struct error *track(struct session *session)
{
	struct tracking *tracking = &session->tracking;

	if (!tracking->command && !tracking->pid)
		return error_advise(error_new("track needs a command, or -p PID"),
				    "For example: coz track -c task-clock ./program");
	if (tracking->pid)
		TRY(process_check_id((pid_t)tracking->pid));
	tracking->interval = tracking->interval ?: SECOND;
	session->signals = catch_signals();
	TRY(tracking_open(tracking, stderr));
	if (tracking->command)
		TRY(start_held(tracking->command, &session->command));

	struct error *error = begin(tracking, session->command ?: (pid_t)tracking->pid);

	if (!error)
		flush_rows(session);
	/* It has not run an instruction yet. */
	if (session->command)
		kill(session->command, error ? SIGKILL : SIGCONT);
	if (!error) {
		follow(session);
		tell_troubles(session);
	}
	tracking->next_tick = 0;
	for (take_signals(session); session->command; take_signals(session))
		tracking_wait(tracking, session->signals, -1);
	return error;
}

int command_track(int argc, char **argv)
{
	struct session session = { .signals = -1 };
	struct error *error = tracking_parse(&session.tracking, argc, argv);

	if (!error && session.tracking.wants_help) {
		fputs(help, stdout);
		events_list(stdout);
		session.status = finish_output();
	} else if (!error) {
		error = track(&session);
	}
	tracking_close(&session.tracking);
	close_at(&session.signals);
	if (error)
		return error_exit_status(error->status == STATUS_CANNOT_RUN ||
							 error->status == STATUS_NOT_FOUND ?
						 error :
						 error_with_status(error, STATUS_CANNOT_START));
	return session.status ?: session.write_error && session.write_error != EPIPE;
}
