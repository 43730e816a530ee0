/* `coz start` and `coz stop`, and what GDB tells us meanwhile. */
#include "gdbext/commands/begin.h"
#include "gdbext/commands/launch.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/started.h"
#include "runtime/abi.h"

enum { ENVIRONMENT = LOOKED_AROUND, HOOKS };

void start_start(const struct words *input)
{
	if (*input->items[1]) {
		fail("coz: \"coz start\" takes no arguments\n  For a run of some length: coz run %s\n",
		     input->items[1]);
	} else if (is_started()) {
		run_inspect(OPEN_PLAN);
	} else {
		look_around("start-arm", OPEN_PLAN);
		capture("show environment");
		capture_hooks();
	}
}

static void set_breakpoint(void)
{
	emit_silent_breakpoint(scratch_format("with breakpoint pending on -- break -qualified %s",
					      first_function()),
			       "coz-event started\ncontinue");
}

void step_start_arm(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));

	if (!is_remote(&inferior) &&
	    !launch_set_environment(inferior.program, word_at(input, ENVIRONMENT), UNDO_AT_STOP,
				    NULL))
		return;
	if (!is_remote(&inferior) && !inferior.pid && launch_is_bare()) {
		undo_emit(UNDO_AT_STOP);
		fail("coz: a static or Go program must be running before \"coz start\"\n  Type \"starti\" first, or use \"coz run\".\n");
		return;
	}
	note_started(is_remote(&inferior));
	set_breakpoint();
	hook_set(word_at(input, HOOKS), "hook-run", "coz-event launching");
	/* Not a call: at a prompt this hook runs before the process has stopped. */
	hook_set(word_at(input, HOOKS), "hookpost-attach",
		 "echo Type \"coz start\" again to profile this process.\\n");
	show("Profiling whenever the program runs, until \"coz stop\".\n");
	run_inspect(OPEN_PLAN);
}

/* A bare `delete`, or a new LD_PRELOAD, undoes part of what `coz start` has set up. */
void step_start_rearm(const struct words *input)
{
	const char *shown = word_at(input, ENVIRONMENT);

	if (!find_own_breakpoint(word_at(input, BREAKPOINTS), "keep", first_function()))
		set_breakpoint();
	if (is_started_locally() && !launch_is_preloaded(shown))
		launch_set_environment(read_inferior(word_at(input, INFERIOR)).program, shown,
				       UNDO_AT_STOP, "LD_PRELOAD");
}

/* The next `continue` may end the program, and with `target remote` the connection too. */
void step_start_flush(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_for("flush");

	if (remote_process(&inferior))
		target_ask(input, &request, NULL);
}

void start_stop(const struct words *input)
{
	(void)input;
	if (is_started())
		look_around("start-disarm", "");
	else
		fail("coz: profiling is not on\n  \"coz start\" turns it on.\n");
}

void step_disarm_next_run(const struct words *input)
{
	record_slowing_breakpoint(input);
	disarm_next_run(word_at(input, BREAKPOINTS));
	look_around("run-end", "");
	capture_hooks();
}

void start_event(const struct words *input)
{
	const char *event = input->items[1];

	script_forgive(!same(event, "started"));
	if (same(event, "started")) {
		run_inspect(OPEN_PLAN);
	} else if (same(event, "watching")) {
		track_look_again();
	} else if (same(event, "leaving")) {
		look_around("release-unpatch", "");
	} else if (same(event, "left")) {
		continue_with("release-detached");
		capture_hooks();
	} else if (same(event, "exiting")) {
		look_around("start-exiting", "");
	} else if (same(event, "dying")) {
		look_around("start-flush", "");
	} else if (same(event, "launching") && is_started()) {
		look_around("start-rearm", "");
		capture("show environment");
	}
}

/* With `target remote` the connection ends with the program. */
void step_start_exiting(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	struct words request = request_last_results();

	if (remote_process(&inferior) && target_ask(input, &request, NULL))
		remote_end();
}
