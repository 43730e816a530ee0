/* `coz run`: starts the program with the runtime in it, and continues it profiled. */
#include "gdbext/commands.h"

#include "gdbext/edits.h"
#include "gdbext/helper.h"
#include "gdbext/marks.h"
#include "gdbext/script.h"
#include "gdbext/settings.h"
#include "gdbext/tables.h"
#include "gdbext/views.h"
#include "runtime/abi.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The captures of each step. */
enum { DURATION = 1, INFERIOR, BREAKPOINTS, ENVIRONMENT };
enum { ALL_BREAKPOINTS = BREAKPOINTS + 1, FRAMES, BYTECODES };

/* The commands that put the user's environment back, or NULL. */
static char *environment_undo;
/* A process that `coz run` started, and that stopped before the runtime was ready. */
static int early_pid;

static void look_around(const char *step, const char *duration)
{
	continue_with(step);
	pass_on(duration);
	capture_inferior();
	capture_breakpoints();
}

void start_run(const struct words *input)
{
	const char *duration = input->items[1];
	struct words request = request_for("check-option");

	words_add(&request, "output");
	words_add(&request, settings_output());
	if (*duration) {
		words_add(&request, "duration");
		words_add(&request, duration);
	}
	if (controller_ask(&request, NULL))
		look_around("run-inspect", duration);
}

void run_restore_environment(void)
{
	const struct words lines = lines_of(environment_undo ?: "");

	for (size_t i = 0; i < lines.count; i++)
		emit("%s", lines.items[i]);
	free(environment_undo);
	environment_undo = NULL;
}

/* A breakpoint of ours that stops without a word. */
static void emit_silent(const char *command)
{
	emit("set var $_coz_saved = $bpnum");
	emit_quietly("%s", command);
	emit("commands");
	emit("silent");
	emit("end");
	emit("set var $bpnum = $_coz_saved");
}

/* The number of our temporary breakpoint whose row holds `text`, or NULL. */
static const char *find_own(const char *table, const char *text)
{
	const struct words rows = lines_of(table);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);

		if (number_of(word_at(&words, 0)) && same(word_at(&words, 2), "del") &&
		    strstr(rows.items[i], text))
			return words.items[0];
	}
	return NULL;
}

/* Another stop, or an error, may have left one unhit. */
static void delete_own_breakpoints(const char *table)
{
	const char *const numbers[] = { find_own(table, COZ_READY_FUNCTION),
					find_own(table, "SIGSTOP") };

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (numbers[i])
			emit("delete %s", numbers[i]);
	edits_delete_counters(table);
}

/* A page prompt would stop the program in the middle of an experiment. */
static void resume(const char *command, const char *step, const char *duration)
{
	emit("with pagination off -- %s", command);
	look_around(step, duration);
}

/* No patch may have a breakpoint or a stopped thread inside it. */
static void begin(const struct words *input)
{
	delete_own_breakpoints(word_at(input, BREAKPOINTS));
	look_around("run-begin", word_at(input, DURATION));
	capture("with print address on -- maint info breakpoints");
	capture("thread apply all -q -s frame apply all -q -s printf \"%%p \", $pc");
	marks_compile(word_at(input, BREAKPOINTS));
}

void step_run_begin(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const char *breakpoints = word_at(input, BREAKPOINTS), *duration = word_at(input, DURATION);
	const size_t compiled = input->count > BYTECODES ? input->count - BYTECODES : 0;
	struct words request = request_for("begin"), data = { 0 };

	marks_prune(breakpoints);
	words_add(&request, scratch_format("%d", inferior.pid));
	words_add(&request, inferior.program);
	words_add(&request, is_plain_terminal() ? "yes" : "no");
	settings_describe(&request);
	if (*duration) {
		words_add(&request, "duration");
		words_add(&request, duration);
	}
	words_add(&request, "occupied");
	words_add(&request,
		  scratch_format("%s %s", word_at(input, ALL_BREAKPOINTS), word_at(input, FRAMES)));
	if (!marks_describe(breakpoints, input->items + input->count - compiled, compiled,
			    &request) ||
	    !controller_ask(&request, &data))
		return;
	edits_apply(&data, 0, breakpoints);
	/* Each call makes GDB read the JIT symbols again, and so learn of the trampolines. */
	continue_with("run-continue");
}

void step_run_continue(const struct words *input)
{
	(void)input;
	/* The controller ends the run with SIGSTOP, which no program can block. */
	emit_silent("tcatch signal SIGSTOP");
	resume("continue", "run-end", "");
}

void step_run_inspect(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	if (strstr(inferior.connection, "(core)")) {
		fail("coz: a core file cannot run\n  Drop it with \"core-file\", and coz run starts the program.\n");
	} else if (inferior.pid && inferior.pid == early_pid &&
		   find_own(word_at(input, BREAKPOINTS), COZ_READY_FUNCTION)) {
		resume("continue", "run-started", word_at(input, DURATION));
	} else if (inferior.pid) {
		begin(input);
	} else if (!*inferior.program) {
		fail("coz: there is no program\n  Name one with \"file PROGRAM\".\n");
	} else {
		look_around("run-launch", word_at(input, DURATION));
		capture("show environment");
	}
}

/* Not an exec-wrapper: GDB has room for only one, and that is the user's. */
static void set_environment(const struct words *variables, const struct words *present)
{
	const char *undo = "";

	for (size_t i = 0; i + 1 < variables->count; i += 2) {
		emit("set environment %s=%s", variables->items[i], variables->items[i + 1]);
		undo = scratch_format("%sunset environment %s\n", undo, variables->items[i]);
		for (size_t j = 0; j < present->count; j++)
			if (after(present->items[j], scratch_format("%s=", variables->items[i])))
				undo = scratch_format("%sset environment %s\n", undo,
						      present->items[j]);
	}
	environment_undo = strdup(undo);
}

void step_run_launch(const struct words *input)
{
	const struct words environment = lines_of(word_at(input, ENVIRONMENT));
	struct words request = request_for("launch"), variables = { 0 };

	words_add(&request, read_inferior(word_at(input, INFERIOR)).program);
	for (size_t i = 0; i < environment.count; i++)
		words_add(&request, environment.items[i]);
	if (!controller_ask(&request, &variables))
		return;
	delete_own_breakpoints(word_at(input, BREAKPOINTS));
	emit_silent("with breakpoint pending on -- tbreak -qualified " COZ_READY_FUNCTION);
	set_environment(&variables, &environment);
	resume("run", "run-started", word_at(input, DURATION));
}

void step_run_started(const struct words *input)
{
	const int pid = read_inferior(word_at(input, INFERIOR)).pid;

	run_restore_environment();
	if (!pid) {
		delete_own_breakpoints(word_at(input, BREAKPOINTS));
		fail("coz: the program ended before coz's runtime was ready\n"
		     "  Check that it starts with a plain \"run\".\n");
	} else if (find_own(word_at(input, BREAKPOINTS), COZ_READY_FUNCTION)) {
		early_pid = pid;
		show("The program stopped before profiling began. \"coz run\" goes on from here.\n");
	} else {
		begin(input);
	}
}

void step_run_end(const struct words *input)
{
	const int pid = read_inferior(word_at(input, INFERIOR)).pid;
	struct words request = request_for("end"), data = { 0 };

	delete_own_breakpoints(word_at(input, BREAKPOINTS));
	words_add(&request, scratch_format("%d", pid));
	if (!controller_ask(&request, &data))
		return;
	if (pid) {
		edits_apply(&data, 1, "");
		emit("with language c -- set var $_coz_saved = $_siginfo.si_signo == %#x && "
		     "$_siginfo._sifields._kill.si_pid == %s",
		     SIGSTOP, word_at(&data, 0));
		emit("if $_coz_saved");
		emit("queue-signal 0");
		emit("end");
	}
	show("\n");
	view("report", "");
}
