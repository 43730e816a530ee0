/* coz attach */
#include "cli/commands.h"

#include "cli/front.h"
#include "cli/status_line.h"
#include "lib/attach/inject.h"
#include "lib/attach/reach.h"
#include "lib/control/launch.h"
#include "lib/control/load.h"
#include "lib/symbols/program.h"

#include <limits.h>

static const char help[] =
	"Usage: coz attach [OPTIONS] PID\n\n"
	"Profiles a running process until --duration, its exit or Ctrl-C, and leaves it as it was.\n"
	"LOC is FILE:LINE, a function or *ADDRESS. A DURATION is like 500ms, 20s or 2m.\n\n";

static volatile sig_atomic_t interrupted;

static void on_signal(const siginfo_t *info)
{
	interrupted |= info->si_signo != SIGCHLD;
}

static struct error *parse(int argc, char **argv, struct options *options, bool *wants_help,
			   long *pid)
{
	TRY(read_run_options(argc, argv, false, options, wants_help));
	if (*wants_help)
		return NULL;
	if (optind != argc - 1)
		return error_advise(error_new("attach takes one process id"),
				    "For example: coz attach -p FUNCTION --duration 20s 1234");
	if (options->end_to_end || options->repeat > 1)
		return error_advise(
			error_new("--end-to-end and --repeat need to start the program"),
			"Use `coz run`.");
	return parse_integer("process id", argv[optind], 1, INT_MAX, pid);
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

static bool program_goes_on(const struct controller *controller)
{
	EACH (process, &controller->processes.list)
		if (!(*process)->is_load && process_state((*process)->pid) != 'Z')
			return true;
	return false;
}

static struct error *follow(struct controller *controller)
{
	struct status_line line = { .is_wanted = controller->options.verbosity >= 0 };
	struct error *error = NULL;
	struct load load = { 0 };

	while (!error && !interrupted && program_goes_on(controller) &&
	       !controller_is_done(controller) && !load_tend(&load, controller)) {
		show_notice(controller, &line);
		error = controller_poll(controller);
		load_reap(&load, controller);
		status_line_update(&line, controller);
	}
	status_line_erase(&line);
	load_note_end(&load, controller);
	load_stop(&load);
	return error;
}

static struct error *profile_process(struct controller *controller, struct options *options,
				     pid_t pid)
{
	AUTO_FREE char *command = read_small_file("/proc/%d/cmdline", pid);

	TRY(inject_runtime(controller, pid));
	controller->samples_later = true;
	TRY(controller_begin_run(controller, options, command ?: "", pid));
	error_free(inject_patches(controller, pid));
	controller_start_sampling(controller, 0);
	list_locations(controller);
	return follow(controller);
}

static struct error *attach(struct options *options, pid_t pid)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, 0 };
	struct controller *controller;

	TRY(options_check(options));
	TRY(check_process(pid));
	TRY(controller_create(false, NULL, &controller));
	launch_prepare(&controller->segment, caught, on_signal);

	struct error *error = profile_process(controller, options, pid);
	struct error *unwritten = controller_end_run(controller);
	struct error *const troubles[] = { unwritten, inject_release_all(controller) };

	reach_end();
	if (!error)
		show_report(controller);
	for (size_t i = 0; i < COUNT_OF(troubles); i++)
		if (troubles[i])
			error_exit_status(troubles[i]);
	controller_destroy(controller);
	return error;
}

int command_attach(int argc, char **argv)
{
	AUTO(options_clear) struct options options = options_default();
	bool wants_help = false;
	long pid = 0;
	struct error *error = parse(argc, argv, &options, &wants_help, &pid);

	if (!error && wants_help) {
		fputs(help, stdout);
		print_run_options(false);
		return finish_output();
	}
	if (!error && !(error = attach(&options, (pid_t)pid)))
		return 0;
	return error_exit_status(error_with_status(error, STATUS_CANNOT_START));
}
