#include "lib/session/state.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/linux/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool may_listen(struct module *module)
{
	return module_imports(module, "listen");
}

/* Up means listening and then quiet, with a limit on the wait for each. */
static bool program_is_up(struct load *load, struct session *session, uint64_t now)
{
	const uint64_t samples = segment_core_totals(&session->segment).samples;
	const uint64_t elapsed = now - session->experiments.began;

	if (samples != load->samples || !load->quiet_since)
		load->quiet_since = now;
	load->samples = samples;
	if (!load->listening_since && session->segment.shared->listeners)
		load->listening_since = now;
	/* One that was attached may have begun to listen long ago. */
	EACH (process, &session->processes.list)
		if ((*process)->is_attached && elapsed > 200 * MILLISECOND)
			return true;
	if (load->listening_since)
		return now - load->quiet_since > 60 * MILLISECOND ||
		       now - load->listening_since > SECOND;
	return elapsed > SECOND &&
	       (elapsed > 10 * SECOND || !code_any_own(&session->code, may_listen));
}

static void start_load(struct load *load, const struct session *session)
{
	AUTO_FREE variable_list variables = segment_environment(&session->segment, true);

	session->segment.plan->load_lags = false;
	load->pid = launch_fork(&variables);
	if (load->pid > 0)
		setpgid(load->pid, load->pid);
	if (load->pid != 0)
		return;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* The standard input and output are the program's. */
	if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execl("/bin/sh", "sh", "-c", session->options.load, NULL);
	_exit(STATUS_NOT_FOUND);
}

/* A throughput needs the load's real pace, to tell whether that is what limits it. */
static void choose_clock(const struct session *session)
{
	struct coz_plan *plan = session->segment.plan;

	EACH (point, &session->points.list) {
		if ((*point)->kind == POINT_LATENCY && (*point)->is_wanted && !plan->load_lags) {
			plan->load_lags_from = session->segment.shared->delay;
			plan->load_lags = true;
		}
	}
}

void load_tend(struct load *load, struct session *session)
{
	const uint64_t now = clock_now();
	int status;

	if (load->pid > 0)
		choose_clock(session);
	if (load->pid > 0 && waitpid(load->pid, &status, WNOHANG) > 0)
		session_note_exit(session, load->pid, status);
	if (!session->options.load || load->pid || load->ended ||
	    session->state != SESSION_RUNNING || !session->stops.has_run ||
	    !program_is_up(load, session, now))
		return;
	start_load(load, session);
	if (load->pid < 0) {
		record_warning(&session->recorder, "load-failed", "The load could not start: %s.",
			       strerror(errno));
		load->ended = now;
	}
}

/* A load that ends by shutting the program down leaves it time to go. */
bool session_load_is_over(const struct session *session)
{
	return session->load.ended && clock_now() - session->load.ended > 300 * MILLISECOND;
}

void session_note_exit(struct session *session, pid_t child, int status)
{
	if (child != session->load.pid || session->load.ended)
		return;
	session->load.ended = clock_now();
	if (exit_status_of(status) && session->state != SESSION_IDLE)
		record_warning(&session->recorder, "load-failed",
			       "The load ended with status %d.\nCheck that it works by itself: %s",
			       exit_status_of(status), session->options.load);
}

void session_stop_load(struct session *session)
{
	load_stop(&session->load);
}

void load_note_end(const struct load *load, struct session *session)
{
	if (session->options.load && !load->pid && !load->ended)
		record_warning(
			&session->recorder, "load-failed",
			"The run ended before the load began, which waits up to 10 s for the program to listen.\nRun for longer.");
}

void load_stop(struct load *load)
{
	if (load->pid > 0)
		kill(-load->pid, SIGTERM);
	if (!load->ended)
		load->ended = clock_now();
}
