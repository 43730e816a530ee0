/* coz track */
#include "cli/commands.h"

#include "cli/tracking.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/linux/launch.h"
#include "lib/linux/proc.h"
#include "lib/linux/relay.h"
#include "lib/track/held.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

static const char help[] = "Usage: coz track -c SPEC [-c SPEC]... [OPTIONS] COMMAND... | -p PID\n\n"
			   "Counts events in each thread, over time. It works on any program.\n"
			   "SPEC is a comma-separated list of [picN=]EVENT, sys[N], nouser[N] and\n"
			   "ATTRIBUTE[N][=VALUE]. Several -c take turns, one per interval.\n\n"
			   "  -c, --count SPEC         the events to count\n"
			   "  -p, --pid PID            count in a running process, until Ctrl-C\n"
			   "  -T, --interval SECONDS   default 1\n"
			   "  -N, --samples COUNT      stop counting after this many intervals\n"
			   "  -f, --follow-fork        follow children, and add the pid column\n"
			   "  -e, --follow-exec        go on after an exec\n"
			   "  -t, --cycles             add a column of time-stamp cycles\n"
			   "  -v, --verbose            add init_lwp and fini_lwp rows\n"
			   "  -n, --no-header          leave out the header\n"
			   "  -o, --output FILE        write the rows there\n"
			   "  --json                   one object for each row\n"
			   "  -D, --debug              print encodings and other detail\n\n"
			   "For example:\n"
			   "  coz track -fe -c task-clock,page-faults make\n\n";

struct counted_run {
	struct tracking tracking;
	int status, write_error;
};

static volatile sig_atomic_t command; /* until it has been reaped */
static volatile sig_atomic_t is_interrupted;
static int wakeups = -1;

static void on_signal(const siginfo_t *info)
{
	eventfd_write(wakeups, 1);
	if (info->si_signo == SIGCHLD)
		return;
	if (info->si_signo != SIGUSR1 && info->si_signo != SIGUSR2) {
		is_interrupted = true;
		/* Ends us even if nobody reads our rows. */
		if (!command)
			alarm(3);
	}
	relay_signal(info, command);
}

static void catch_signals(const struct tracking *tracking)
{
	static const int caught[] = {
		SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, 0
	};

	wakeups = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	/* A script's `&` ignores it, but it is the way to end this. */
	if (tracking->pid)
		signal(SIGINT, SIG_DFL);
	launch_prepare(NULL, caught, on_signal);
}

static void reap(struct counted_run *run)
{
	eventfd_read(wakeups, &(eventfd_t){ 0 });
	if (command && waitpid(command, &run->status, WNOHANG) > 0)
		command = 0;
	if (command)
		relay_tend();
}

static int status_to_give(const struct counted_run *run)
{
	relay_note_status(run->status);
	return exit_status_of(run->status) ?: run->write_error && run->write_error != EPIPE;
}

static void flush_rows(struct counted_run *run)
{
	FILE *out = run->tracking.rows.out;

	if ((fflush(out) != 0 || ferror(out)) && !run->write_error)
		run->write_error = errno ?: EIO;
}

static void follow(struct counted_run *run)
{
	struct tracking *tracking = &run->tracking;
	struct tracker *tracker = &tracking->tracker;

	while (tracker->threads.count && !run->write_error && !tracking_has_all_samples(tracking)) {
		tracking_wait(tracking, wakeups, -1);
		reap(run);
		if (is_interrupted && !command) {
			tracker_settle(tracker);
			tracking_sample(tracking);
			break;
		}
		if (tracking_is_due(tracking)) {
			tracking_sample(tracking);
			if (!tracking_has_all_samples(tracking))
				tracker_next_set(tracker);
		}
		flush_rows(run);
	}
	tracker_let_go(tracker);
	flush_rows(run);
}

static void tell_troubles(struct counted_run *run)
{
	struct error *trouble = tracker_trouble(&run->tracking.tracker);

	if (trouble)
		error_exit_status(trouble);
	if (run->tracking.tracker.left_at_exec)
		fputs("coz: counting ended at an exec\n  -e follows it.\n", stderr);
	errno = run->write_error;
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

static struct error *track(struct counted_run *run)
{
	struct tracking *tracking = &run->tracking;
	struct held held = { 0 };

	if (!tracking->command && !tracking->pid)
		return error_advise(error_new("track needs a command, or -p PID"),
				    "For example: coz track -c task-clock ./program");
	if (tracking->pid)
		TRY(process_check_id((pid_t)tracking->pid));
	tracking->interval = tracking->interval ?: SECOND;

	/* Waits for a pipe's reader while a signal can still end us. */
	AUTO_CLOSE const int pipe_end = tracking->output && is_pipe(tracking->output) ?
						open(tracking->output, O_WRONLY | O_CLOEXEC) :
						-1;

	catch_signals(tracking);
	TRY(tracking_open(tracking, stderr));
	if (tracking->command) {
		relay_tend();
		TRY(start_held(tracking->command, &held));
	}
	command = held.pid;

	struct error *error = begin(tracking, command ?: (pid_t)tracking->pid);

	if (!error)
		flush_rows(run);
	/* It has not run an instruction yet. */
	if (command && error)
		kill(command, SIGKILL);
	if (command)
		held_let_go(&held);
	if (!error) {
		follow(run);
		tell_troubles(run);
	}
	tracking->next_tick = 0;
	for (reap(run); command; reap(run))
		tracking_wait(tracking, wakeups, -1);
	return error;
}

int command_track(int argc, char **argv)
{
	struct counted_run run = { 0 };
	struct error *error = tracking_parse(&run.tracking, argc, argv);

	if (!error && run.tracking.wants_help) {
		fputs(help, stdout);
		events_list(stdout);
		run.write_error = finish_output() ? EIO : 0;
	} else if (!error) {
		error = track(&run);
	}
	tracking_close(&run.tracking);
	if (error)
		return error_exit_status(error->status == STATUS_CANNOT_RUN ||
							 error->status == STATUS_NOT_FOUND ?
						 error :
						 error_with_status(error, STATUS_CANNOT_START));
	return status_to_give(&run);
}
