/* `coz run`: starts the program with the runtime in it, and continues it profiled. */
#include "gdbext/commands.h"

#include "gdbext/helper.h"
#include "gdbext/marks.h"
#include "gdbext/script.h"
#include "gdbext/settings.h"
#include "gdbext/tables.h"
#include "gdbext/views.h"
#include "runtime/abi.h"

#include <signal.h>
#include <string.h>

/* The captures of each step. */
enum { DURATION = 1, INFERIOR, BREAKPOINTS, ENVIRONMENT };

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

/* A breakpoint of ours that stops without a word. */
static void emit_silent(const char *command)
{
	emit_quietly("%s", command);
	emit("commands");
	emit("silent");
	emit("end");
}

/* Ours are temporary, but an error may have left one unhit. */
static void delete_own_breakpoints(const char *table)
{
	const struct words rows = lines_of(table);

	for (size_t i = 0; i < rows.count; i++) {
		const struct words words = words_split(rows.items[i]);

		if (number_of(word_at(&words, 0)) && same(word_at(&words, 2), "del") &&
		    (strstr(rows.items[i], COZ_READY_FUNCTION) ||
		     (same(word_at(&words, 1), "catchpoint") && strstr(rows.items[i], "SIGSTOP"))))
			emit("delete %s", words.items[0]);
	}
}

void step_run_inspect(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	if (strstr(inferior.connection, "(core)")) {
		fail("coz: a core file cannot run\n  Drop it with \"core-file\", and coz run starts the program.\n");
	} else if (inferior.pid) {
		step_run_begin(input);
	} else if (!*inferior.program) {
		fail("coz: there is no program\n  Name one with \"file PROGRAM\".\n");
	} else {
		look_around("run-launch", word_at(input, DURATION));
		capture("show environment");
	}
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
	/* Not an exec-wrapper: GDB has room for only one, and that is the user's. */
	for (size_t i = 0; i + 1 < variables.count; i += 2)
		emit("set environment %s=%s", variables.items[i], variables.items[i + 1]);
	emit("run");
	for (size_t i = 0; i + 1 < variables.count; i += 2) {
		emit("unset environment %s", variables.items[i]);
		for (size_t j = 0; j < environment.count; j++)
			if (after(environment.items[j], scratch_format("%s=", variables.items[i])))
				emit("set environment %s", environment.items[j]);
	}
	look_around("run-begin", word_at(input, DURATION));
}

void step_run_begin(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const char *breakpoints = word_at(input, BREAKPOINTS), *duration = word_at(input, DURATION);
	struct words request = request_for("begin");

	delete_own_breakpoints(breakpoints);
	if (!inferior.pid) {
		fail("coz: the program ended before coz's runtime was ready\n"
		     "  Check that it starts with a plain \"run\".\n");
		return;
	}
	marks_prune(breakpoints);
	words_add(&request, scratch_format("%d", inferior.pid));
	words_add(&request, inferior.program);
	words_add(&request, is_plain_terminal() ? "yes" : "no");
	settings_describe(&request);
	if (*duration) {
		words_add(&request, "duration");
		words_add(&request, duration);
	}
	if (!marks_describe(breakpoints, &request) || !controller_ask(&request, NULL))
		return;
	/* The controller ends the run with SIGSTOP, which no program can block. */
	emit_silent("tcatch signal SIGSTOP");
	emit("continue");
	look_around("run-end", "");
}

void step_run_end(const struct words *input)
{
	const struct words request = request_for("end");
	const bool is_alive = read_inferior(word_at(input, INFERIOR)).pid;
	struct words data = { 0 };

	delete_own_breakpoints(word_at(input, BREAKPOINTS));
	if (!controller_ask(&request, &data))
		return;
	if (is_alive && same(word_at(&data, 0), "stopped")) {
		emit("if $_siginfo.si_signo == %d", SIGSTOP);
		emit("queue-signal 0");
		emit("end");
	}
	show("\n");
	view("report", "");
}
