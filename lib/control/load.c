#include "lib/control/load.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/control/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool may_listen(struct module *module)
{
	return module_imports(module, "listen");
}

/* Up means listening and then quiet, with a limit on the wait for each. */
static bool program_is_up(struct load *load, struct controller *controller, uint64_t now)
{
	const uint64_t samples = segment_core_totals(&controller->segment).samples;
	const uint64_t elapsed = now - controller->experiments.began;

	if (samples != load->samples || !load->quiet_since)
		load->quiet_since = now;
	load->samples = samples;
	if (!load->listening_since && controller->segment.shared->listeners)
		load->listening_since = now;
	/* One that was attached may have begun to listen long ago. */
	EACH (process, &controller->processes.list)
		if ((*process)->is_attached && elapsed > 200 * MILLISECOND)
			return true;
	if (load->listening_since)
		return now - load->quiet_since > 60 * MILLISECOND ||
		       now - load->listening_since > SECOND;
	return elapsed > SECOND &&
	       (elapsed > 10 * SECOND || !code_any_own(&controller->code, may_listen));
}

static void start_load(struct load *load, const struct controller *controller)
{
	load->pid = launch_fork(&controller->segment);
	if (load->pid > 0)
		setpgid(load->pid, load->pid);
	if (load->pid != 0)
		return;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setenv(COZ_LOAD_VARIABLE, "1", 1);
	/* The standard input and output are the program's. */
	if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execl("/bin/sh", "sh", "-c", controller->options.load, NULL);
	_exit(STATUS_NOT_FOUND);
}

bool load_tend(struct load *load, struct controller *controller)
{
	const uint64_t now = clock_now();

	if (controller->options.load && !load->pid && controller->locations_checked &&
	    program_is_up(load, controller, now)) {
		start_load(load, controller);
		if (load->pid < 0) {
			record_warning(&controller->recorder, "load-failed",
				       "The load could not start: %s.", strerror(errno));
			load->ended = now;
		}
	}
	/* A load that ends by shutting the program down leaves it time to go. */
	return load->ended && now - load->ended > 300 * MILLISECOND;
}

void load_note_exit(struct load *load, struct controller *controller, pid_t pid, int status)
{
	if (pid != load->pid || load->ended)
		return;
	load->ended = clock_now();
	if (exit_status_of(status) && controller->is_recording)
		record_warning(&controller->recorder, "load-failed",
			       "The load ended with status %d.\nCheck that it works by itself: %s",
			       exit_status_of(status), controller->options.load);
}

void load_reap(struct load *load, struct controller *controller)
{
	int status;

	if (load->pid > 0 && waitpid(load->pid, &status, WNOHANG) > 0)
		load_note_exit(load, controller, load->pid, status);
}

void load_note_end(const struct load *load, struct controller *controller)
{
	if (controller->options.load && !load->pid && controller->is_recording)
		record_warning(
			&controller->recorder, "load-failed",
			"The run ended before the load began, which waits up to 10 s for the program to listen.\nRun for longer.");
}

void load_stop(struct load *load)
{
	if (load->pid > 0)
		kill(-load->pid, SIGTERM);
	if (!load->ended)
		load->ended = clock_now();
}
