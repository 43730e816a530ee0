#include "gdbext/commands/begin.h"

#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/commands/views.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/calls.h"
#include "gdbext/state/edits.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/settings.h"
#include "gdbext/state/started.h"
#include "runtime/abi.h"

#include <signal.h>
#include <string.h>

/* The further captures of each step. */
enum { ALL_BREAKPOINTS = LOOKED_AROUND, FRAMES, BYTECODES };
enum { HOOKS = LOOKED_AROUND, STOPS_KEY, NON_STOP, READING_SYMBOLS };
enum { STOP_REASON = HOOKS + 1 };

void run_inspect(const char *plan)
{
	struct words request = request_for("check-option");

	words_add(&request, "output");
	words_add(&request, settings_output());
	if (*plan && !same(plan, OPEN_PLAN)) {
		words_add(&request, "duration");
		words_add(&request, plan);
	}
	if (!controller_ask(&request, NULL))
		return;
	look_around("run-inspect", plan);
	capture("info signals");
	capture("show architecture");
	capture("show scheduler-locking");
	capture("show may-call-functions");
	capture_runtime();
	capture("show non-stop");
}

void run_delete_breakpoints(const char *table)
{
	static const char *const marks[] = { COZ_READY_FUNCTION, COZ_EXIT_FUNCTION, "SIGSTOP" };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (find_own_breakpoint(table, "del", marks[i]))
			emit("delete %s", find_own_breakpoint(table, "del", marks[i]));
	edits_delete_counters(table);
}

/* No patch may have a breakpoint or a stopped thread inside it. */
void run_begin(const struct words *input)
{
	run_delete_breakpoints(word_at(input, BREAKPOINTS));
	look_around("run-begin", word_at(input, PLAN));
	capture("with print address on -- maint info breakpoints");
	capture("thread apply all -q -s frame apply all -q -s printf \"%%p \", $pc");
	marks_compile(word_at(input, BREAKPOINTS));
}

/* It stays so, since a plain `continue` needs it too. A JVM that really crashes ends by SIGABRT. */
static void pass_jvm_signals(void)
{
	static bool has_told;

	emit_quietly(
		"handle SIGSEGV SIGBUS SIGFPE SIGILL SIGUSR2 SIGPIPE SIGXFSZ SIGQUIT SIG62 nostop noprint pass");
	if (!has_told)
		show("A JVM uses SIGSEGV and other signals for its own ends, so GDB now passes them silently.\n");
	has_told = true;
}

void step_run_begin(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const char *breakpoints = word_at(input, BREAKPOINTS), *plan = word_at(input, PLAN);
	const size_t compiled = input->count > BYTECODES ? input->count - BYTECODES : 0;
	const bool is_open = same(plan, OPEN_PLAN);
	struct words request = request_about("begin", input), data = { 0 };

	marks_prune(breakpoints);
	words_add(&request, inferior.program);
	words_add(&request, is_open ? "open" : is_plain_terminal() ? "shown" : "quiet");
	settings_describe(&request);
	if (*plan && !is_open) {
		words_add(&request, "duration");
		words_add(&request, plan);
	}
	words_add(&request, "occupied");
	words_add(&request,
		  scratch_format("%s %s", word_at(input, ALL_BREAKPOINTS), word_at(input, FRAMES)));
	if (!marks_describe(breakpoints, input->items + input->count - compiled, compiled,
			    &request) ||
	    !target_ask(input, &request, &data))
		return;
	if (slowing_remark(breakpoints))
		show("%s\n", slowing_remark(breakpoints));
	if (same(word_at(&data, 2), "jvm"))
		pass_jvm_signals();
	edits_apply(&data, 3, breakpoints);
	emit_quietly("with language c -- set var $_coz_stops = (long *)%s", word_at(&data, 0));
	/* Each call makes GDB read the JIT symbols again, and so learn of the trampolines. */
	look_around("run-continue", plan);
	capture_hooks();
	pass_on(word_at(&data, 1));
	capture("show non-stop");
	capture("show auto-solib-add");
}

/* These lines read alike in C and Rust. */
static const char *stop_hook(const char *key, bool flushes)
{
	/* SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. */
	static const char flush[] =
		"set var $_coz_fatal = 0\n"
		"thread apply $_coz_thread -s -q -- with language c -- set var $_coz_fatal = $_siginfo.si_signo < 0x10 && 0x9d0 >> $_siginfo.si_signo & 1\n"
		"if $_coz_fatal\ncoz-event dying\nend\n";

	/* The key shows that the address is still the segment's. */
	return scratch_format(
		"if $_thread\nset var $_coz_thread = $_thread\n"
		"thread apply $_coz_thread -s -q set var $_coz_saved = $_coz_stops[0] == %s && ($_coz_stops[1] += 1)\n%send",
		key, flushes ? flush : "");
}

void run_remove_hooks(const char *captured)
{
	stop_hook_set(captured, FOR_PROFILING, "");
	if (is_started())
		return;
	hook_set(captured, "hook-run", "");
	hook_set(captured, "hookpost-attach", "");
}

/* If the program stopped in a library that GDB had not read, this tells where. */
static void emit_reading_symbols(void)
{
	emit("if $_thread");
	emit("pipe info symbol $pc | grep -q '^No symbol'");
	emit("set var $_coz_saved = $_shell_exitcode");
	emit_quietly("sharedlibrary");
	emit("if $_coz_saved == 0");
	emit("frame");
	emit("end");
	emit("end");
}

/* Any thread may take the SIGSTOP, and in non-stop mode GDB does not switch to it. */
static void emit_selecting_stopped_thread(void)
{
	emit("if $_thread && $_thread != $_coz_thread");
	emit_quietly("thread $_coz_thread");
	emit("end");
}

void step_run_continue(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const bool is_open = same(word_at(input, PLAN), OPEN_PLAN);

	if (!is_remote(&inferior))
		record_slowing_breakpoint(input);
	track_note_profiling(input, true);
	stop_hook_set(word_at(input, HOOKS), FOR_PROFILING,
		      stop_hook(word_at(input, STOPS_KEY), is_open && is_remote(&inferior)));
	if (is_remote(&inferior))
		emit_silent_breakpoint(
			"with breakpoint pending on -- tbreak -qualified " COZ_EXIT_FUNCTION,
			"coz-event exiting\ncontinue");
	if (is_open)
		return;

	/* For each library whose symbols it reads, GDB looks again for every breakpoint, even a
	 * disabled one. Where none could stop the program, that can wait until the run is over. */
	const bool puts_off_symbols = !is_remote(&inferior) &&
				      strstr(word_at(input, READING_SYMBOLS), " is on") &&
				      !has_enabled_breakpoint(word_at(input, BREAKPOINTS));
	const bool is_non_stop = strstr(word_at(input, NON_STOP), " is on");

	/* The controller ends the run with SIGSTOP, which no program can block. */
	emit_silent_breakpoint("tcatch signal SIGSTOP", "");
	/* A page prompt would stop the program in the middle of an experiment. */
	emit("%swith pagination off -- continue%s",
	     puts_off_symbols ? "with auto-solib-add off -- " : "", is_non_stop ? " -a" : "");
	if (is_non_stop)
		emit_selecting_stopped_thread();
	if (puts_off_symbols)
		emit_reading_symbols();
	look_around("run-end", "");
	capture_hooks();
	capture("info program");
	if (!is_remote(&inferior))
		controller_guard(inferior.pid);
}

/* In another PID namespace the sender shows as 0. */
static void drop_own_sigstop(const struct inferior *inferior, const char *sender)
{
	aside_begin();
	emit("if $_siginfo.si_signo == %#x && ($_siginfo.si_code > 0 || $_siginfo._sifields._kill.si_pid == %s || $_siginfo._sifields._kill.si_pid == 0)",
	     SIGSTOP, sender);
	emit("queue-signal 0");
	calls_emit_settling(inferior);
	emit("end");
	calls_finish("all", CALL_ALONE | CALL_GIVES_UP);
}

/* Returns whether the run has anything to report. */
static bool explain_stop(const struct words *input)
{
	const int number = stopping_breakpoint(word_at(input, STOP_REASON));
	const char *reason = scratch_format(
		"The run ended at breakpoint %d.\nDisable it, or count there with \"coz progress %d\".",
		number, number);
	struct words request = request_for("interrupted"), has_results = { 0 };

	if (!number)
		return true;
	words_add(&request, reason);
	if (!controller_ask(&request, &has_results) || has_results.count)
		return true;
	show("%s\n", reason);
	return false;
}

void step_run_end(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_about("end", input);
	struct words data = { 0 };
	const bool is_local = !remote_process(&inferior);

	if (is_local && input->count > STOP_REASON && !controller_is_running())
		show("coz's controller has died, so the run ends here. Finished experiments are in the profile.\n");
	if (is_local)
		record_slowing_breakpoint(input);

	const bool has_results = !is_local || explain_stop(input);

	if (!target_ask(input, &request, &data))
		return;
	run_delete_breakpoints(word_at(input, BREAKPOINTS));
	run_remove_hooks(word_at(input, HOOKS));
	track_note_profiling(input, false);
	if (inferior.pid) {
		edits_apply(&data, 2, "");
		drop_own_sigstop(&inferior, word_at(&data, 0));
	} else {
		remote_end();
	}
	if (has_results && !same(word_at(&data, 1), "elsewhere")) {
		show("\n");
		view("report", "");
	}
}
