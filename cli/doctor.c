/* coz doctor */
#include "cli/commands.h"

#include "lib/base/system.h"
#include "lib/doctor/trials.h"
#include "lib/report/terminal.h"

static const char help[] =
	"Usage: coz doctor [PROGRAM]\n\n"
	"Tries what coz needs of this machine, and of PROGRAM, which it does not run.\n"
	"Exits with 1 if something would keep `coz run` from working.\n";

static const struct check {
	const char *name;
	trial_function *try;
	bool is_vital, needs_program;
} checks[] = {
	{ "runtime", try_runtime, true, false },
	{ "perf sampler", try_perf_sampler, false, false },
	{ "timer sampler", try_timer_sampler, true, false },
	{ "debug registers", try_debug_registers, false, false },
	{ "ptrace", try_ptrace, false, false },
	{ "CPU quota", try_quota, false, false },
	{ "GDB", try_gdb, false, false },
	{ "linkage", try_linkage, true, true },
	{ "debug info", try_debug_info, false, true },
};

enum { MARGIN = 26 };

/* Returns whether `coz run` can still work. */
static bool run_check(const struct check *check, const char *program,
		      const struct terminal *terminal)
{
	AUTO_FREE char *finding = NULL;

	fflush(terminal->out);

	struct error *error = check->try(program, &finding);
	const bool is_fatal = error && check->is_vital;

	terminal_style(terminal, is_fatal ? STYLE_BAD : error ? STYLE_NOTICE : STYLE_GOOD);
	terminal_cell(terminal, is_fatal ? "FAILED" : error ? "limited" : "ok", 9);
	terminal_style(terminal, STYLE_PLAIN);
	terminal_cell(terminal, check->name, MARGIN - 9);
	terminal_continue(terminal, MARGIN, "%s%s%s", error ? error->cause : finding,
			  error && error->remedy ? "\n" : "",
			  error && error->remedy ? error->remedy : "");
	error_free(error);
	return !is_fatal;
}

int command_doctor(int argc, char **argv)
{
	static const struct option table[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	const struct terminal terminal = terminal_for(stdout);
	AUTO_FREE char *program = NULL;
	const char *name;
	struct error *error = next_option(argc, argv, "", table, &name);
	bool works = true;

	if (!error && name) {
		fputs(help, stdout);
		return finish_output();
	}
	if (!error && argc - optind > 1)
		error = usage_error(argv[0],
				    error_new("doctor takes one program, with no arguments"));
	if (!error && argv[optind] && (error = find_command(argv[optind], &program)))
		error_with_status(error, STATUS_BAD_INPUT);
	if (error)
		return error_exit_status(error);
	for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++)
		if (!check->needs_program || (program && works))
			works &= run_check(check, program, &terminal);
	return finish_output() ?: !works;
}
