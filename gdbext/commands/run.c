/* `coz run`: gets a process with the runtime in it, by whatever way suits. */
#include "gdbext/commands/begin.h"
#include "gdbext/commands/detour.h"
#include "gdbext/commands/handover.h"
#include "gdbext/commands/inject.h"
#include "gdbext/commands/launch.h"
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/architecture.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/started.h"

#include <string.h>

void start_run(const struct words *input)
{
	if (same(input->items[1], OPEN_PLAN))
		fail("coz: \"%s\" is not a duration\n  For a run with no end, use \"coz start\".\n",
		     OPEN_PLAN);
	else
		run_inspect(input->items[1]);
}

static bool can_profile(const struct words *input, const struct inferior *inferior)
{
	const bool is_known = architecture_choose(word_at(input, ARCHITECTURE));
	const struct words handling =
		words_split(strstr(word_at(input, SIGNAL_HANDLING), "SIGURG") ?: "");

	if (strstr(inferior->connection, "(core)"))
		fail("coz: a core file cannot run\n  Drop it with \"core-file\", and coz run starts the program.\n");
	else if (inferior->pid && !is_known)
		fail("coz: the target is not %s, which is all that coz runs on\n  %s  Build the program for %s, and run it on such a machine.\n",
		     architectures_known(), word_at(input, ARCHITECTURE), architectures_known());
	else if (!same(word_at(&handling, 2), "No") || !same(word_at(&handling, 3), "Yes"))
		fail("coz: samples come as SIGURG, which GDB is set to stop for, print or hold back\n"
		     "  Type: handle SIGURG nostop noprint pass\n");
	else if (!same(word_at(input, PLAN), OPEN_PLAN) &&
		 strstr(word_at(input, LOCKING), "\"on\""))
		fail("coz: scheduler-locking is on, so only one thread would run\n  Type: set scheduler-locking off\n");
	else
		return true;
	return false;
}

/* It still has the results of a process that was killed, or has made an exec. */
static void collect_remote(const struct words *input)
{
	struct words request = request_last_results();

	if (!target_ask(input, &request, NULL))
		return;
	remote_end();
	run_inspect(word_at(input, PLAN));
}

static void profile_process(const struct words *input, const struct inferior *inferior)
{
	struct words request = request_for("status"), status = { 0 };

	words_add(&request, scratch_format("%d", inferior->pid));
	if (!is_remote(inferior) && !controller_ask(&request, &status))
		return;
	if (same(word_at(&status, 0), "profiled") || remote_process(inferior)) {
		run_begin(input);
	} else if (same(word_at(&status, 1), "bare") &&
		   strstr(word_at(input, STOP_MODE), " is on")) {
		fail("coz: in non-stop mode GDB cannot load coz's runtime into a static or Go program\n  Leave non-stop off, or use `coz attach` from the shell.\n");
	} else if (strstr(word_at(input, CALLING), " is off")) {
		fail("coz: loading the runtime takes calls into the program\n  Type: set may-call-functions on\n");
	} else if (same(word_at(&status, 0), "within-reach") && handover_is_possible(input)) {
		handover_start(input);
	} else {
		if (status.count && !same(status.items[0], "started"))
			show("GDB now calls into the program, which would not survive GDB being killed meanwhile.\n");
		if (same(word_at(&status, 1), "bare"))
			detour_start(input, false);
		else
			inject_start(word_at(input, PLAN), word_at(input, BREAKPOINTS),
				     word_at(input, SIGNAL_HANDLING));
	}
}

void step_run_inspect(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const bool is_open = same(word_at(input, PLAN), OPEN_PLAN);

	if (remote_process(&inferior) && (remote_process(&inferior) != inferior.pid ||
					  !has_runtime(word_at(input, LIBRARIES)))) {
		collect_remote(input);
	} else if (!can_profile(input, &inferior)) {
		if (is_open)
			disarm_next_run(word_at(input, BREAKPOINTS));
	} else if (!is_open && is_started()) {
		show("This ends \"coz start\".\n");
		disarm_next_run(word_at(input, BREAKPOINTS));
		run_inspect(word_at(input, PLAN));
	} else if (inferior.pid) {
		if (is_open || !launch_resume(input))
			profile_process(input, &inferior);
	} else if (!is_open) {
		launch_start(input);
	}
}
