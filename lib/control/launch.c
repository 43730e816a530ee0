#include "lib/control/launch.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static struct {
	const struct segment *segment;
	void (*handler)(const siginfo_t *);
	sigset_t changed, mask;
	struct sigaction actions[NSIG];
	struct rlimit files;
} original;

static void on_signal(int number, siginfo_t *info, void *context)
{
	const int saved_errno = errno;

	(void)number;
	(void)context;
	if (original.handler)
		original.handler(info);
	if (original.segment)
		segment_ring(original.segment);
	errno = saved_errno;
}

static void change_action(int number, const struct sigaction *action)
{
	sigaction(number, action, &original.actions[number]);
	sigaddset(&original.changed, number);
}

void launch_prepare(const struct controller *controller, const int *numbers,
		    void (*handler)(const siginfo_t *))
{
	const struct sigaction caught = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	const struct sigaction ignored = { .sa_handler = SIG_IGN };

	original.segment = controller ? &controller->segment : NULL;
	original.handler = handler;
	sigemptyset(&original.changed);
	for (; *numbers; numbers++) {
		change_action(*numbers, &caught);
		/* As under nohup: what was ignored stays so. */
		if (original.actions[*numbers].sa_handler == SIG_IGN && *numbers != SIGCHLD)
			sigaction(*numbers, &ignored, NULL);
	}
	/* A failed write is an error to report, not a reason to die. */
	change_action(SIGPIPE, &ignored);
	change_action(SIGXFSZ, &ignored);
	sigprocmask(SIG_UNBLOCK, &original.changed, &original.mask);
	/* Each perf event takes a descriptor. */
	getrlimit(RLIMIT_NOFILE, &original.files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original.files.rlim_max, original.files.rlim_max });
}

void launch_restore(void)
{
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&original.changed, number) == 1)
			sigaction(number, &original.actions[number], NULL);
	sigprocmask(SIG_SETMASK, &original.mask, NULL);
	setrlimit(RLIMIT_NOFILE, &original.files);
}

static void become_profiled(const struct segment *segment)
{
	launch_restore();
	unsetenv(COZ_LOAD_VARIABLE);
	for (size_t i = 0; i < COUNT_OF(segment_variables); i++) {
		AUTO_FREE char *value =
			segment_variable_value(segment, i, getenv(segment_variables[i]));

		setenv(segment_variables[i], value, 1);
	}
}

/* Our handlers must not run in the child, which has no segment. */
static pid_t fork_quietly(const struct segment *segment)
{
	sigset_t before;

	sigprocmask(SIG_BLOCK, &original.changed, &before);

	const pid_t pid = fork();

	if (pid == 0)
		become_profiled(segment);
	else
		sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

struct error *launch_error(const char *command, int reason)
{
	errno = reason;
	return error_with_status(error_from_errno("cannot run %s", command),
				 reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct error *launch_program(const struct controller *controller, const char *path,
			     char *const *arguments, pid_t *pid)
{
	int report[2], reason = 0;

	if (pipe2(report, O_CLOEXEC) != 0)
		return error_from_errno("cannot make a pipe");
	*pid = fork_quietly(&controller->segment);
	if (*pid == 0) {
		execvp(path, arguments);
		reason = errno;
		write_fully(report[1], &reason, sizeof reason);
		_exit(STATUS_CANNOT_RUN);
	}
	if (*pid < 0)
		reason = errno;
	close(report[1]);
	if (*pid > 0 && read(report[0], &reason, sizeof reason) > 0)
		waitpid(*pid, NULL, 0);
	close(report[0]);
	return reason ? launch_error(arguments[0], reason) : NULL;
}

int exit_status_of(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static bool may_listen(struct controller *controller)
{
	EACH (file, &controller->code.files)
		if (!(*file)->is_system && code_module(*file) &&
		    module_imports(code_module(*file), "listen"))
			return true;
	return false;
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
	return elapsed > SECOND && (elapsed > 10 * SECOND || !may_listen(controller));
}

static void start_load(struct load *load, const struct controller *controller)
{
	load->pid = fork_quietly(&controller->segment);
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
