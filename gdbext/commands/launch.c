#include "gdbext/commands/launch.h"

#include "gdbext/commands/begin.h"
#include "gdbext/commands/debuginfod.h"
#include "gdbext/commands/detour.h"
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/plugin.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/remote.h"
#include "runtime/abi.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { ENVIRONMENT = LOOKED_AROUND, DEBUGINFOD, CONFIRMING };

/* A process that `coz run` started, and that stopped before the runtime was ready. */
static int early_pid;
/* Our entry in LD_PRELOAD. */
static char preload[PATH_MAX];

static bool needs_bare_runtime;

bool launch_is_bare(void)
{
	return needs_bare_runtime;
}

bool launch_is_preloaded(const char *shown)
{
	const struct words present = lines_of(shown);

	for (size_t i = 0; i < present.count; i++)
		if (after(present.items[i], "LD_PRELOAD="))
			return strstr(present.items[i], preload);
	return false;
}

/* Not an exec-wrapper: GDB has room for only one, and that is the user's. */
bool launch_set_environment(const char *program, const char *shown, enum undo_list undo,
			    const char *only)
{
	const struct words present = lines_of(shown);
	struct words request = request_for("launch"), variables = { 0 };

	words_add(&request, program);
	for (size_t i = 0; i < present.count; i++)
		words_add(&request, present.items[i]);
	if (!controller_ask(&request, &variables))
		return false;
	needs_bare_runtime = variables.count == 2;
	for (size_t i = 0; i + 1 < variables.count; i += 2) {
		if (only && !same(variables.items[i], only))
			continue;
		if (same(variables.items[i], "LD_PRELOAD"))
			*stpncpy(preload, variables.items[i + 1],
				 MIN(strcspn(variables.items[i + 1], ":"), sizeof preload - 1)) =
				'\0';
		emit("set environment %s=%s", variables.items[i], variables.items[i + 1]);
		undo_add(undo, "unset environment %s", variables.items[i]);
		for (size_t j = 0; j < present.count; j++)
			if (after(present.items[j], scratch_format("%s=", variables.items[i])))
				undo_add(undo, "set environment %s", present.items[j]);
	}
	return true;
}

/* GDB 18 goes on with the symbols of a program that has been replaced. */
static void reread_if_rebuilt(const char *program)
{
	static struct stat last;
	struct stat now;
	const char *escaped = "";

	if (stat(program, &now) != 0)
		return;
	for (const char *at = program; *at; at++)
		escaped = scratch_format("%s%s%c", escaped, strchr("\\\"", *at) ? "\\" : "", *at);
	if (last.st_ino ? now.st_ino != last.st_ino || now.st_ctime != last.st_ctime :
			  now.st_ctime > plugin_loaded_at()) {
		emit("if $_gdb_major > 0xd");
		emit_quietly("with confirm off -- file \"%s\"", escaped);
		emit("end");
	}
	last = now;
}

void launch_start(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	run_delete_breakpoints(word_at(input, BREAKPOINTS));
	if (is_remote(&inferior)) {
		/* Only the program can tell where the runtime is on that machine. */
		emit_quietly("starti");
		run_inspect(word_at(input, PLAN));
	} else if (*inferior.program) {
		reread_if_rebuilt(inferior.program);
		look_around("launch-run", word_at(input, PLAN));
		capture("show environment");
		debuginfod_capture();
	} else {
		fail("coz: there is no program\n  Name one with \"file PROGRAM\".\n");
	}
}

static void run_until_ready(const char *command, const char *plan)
{
	emit("with pagination off -- %s", command);
	look_around("launch-check", plan);
}

void step_launch_run(const struct words *input)
{
	debuginfod_ask(word_at(input, DEBUGINFOD), word_at(input, CONFIRMING));
	if (!launch_set_environment(read_inferior(word_at(input, INFERIOR)).program,
				    word_at(input, ENVIRONMENT), UNDO_SOON, NULL))
		return;
	if (needs_bare_runtime) {
		detour_launch(word_at(input, PLAN));
		return;
	}
	emit_silent_breakpoint(
		"with breakpoint pending on -- tbreak -qualified " COZ_READY_FUNCTION, "");
	run_until_ready("run", word_at(input, PLAN));
}

static bool awaits_runtime(const struct words *input)
{
	return find_own_breakpoint(word_at(input, BREAKPOINTS), "del", COZ_READY_FUNCTION);
}

bool launch_resume(const struct words *input)
{
	if (read_inferior(word_at(input, INFERIOR)).pid != early_pid || !awaits_runtime(input))
		return false;
	run_until_ready("continue", word_at(input, PLAN));
	return true;
}

void step_launch_check(const struct words *input)
{
	const int pid = read_inferior(word_at(input, INFERIOR)).pid;

	undo_emit(UNDO_SOON);
	if (!pid) {
		run_delete_breakpoints(word_at(input, BREAKPOINTS));
		fail("coz: the program ended before coz's runtime was ready\n"
		     "  Check that it starts with a plain \"run\".\n");
	} else if (awaits_runtime(input)) {
		early_pid = pid;
		show("The program stopped before profiling began. \"coz run\" goes on from here.\n");
	} else {
		run_begin(input);
	}
}
