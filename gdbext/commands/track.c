/* `coz track`: a helper counts while the program runs, and hook-stop asks it for the rows. */
#include "gdbext/commands/track.h"

#include "gdbext/commands/steps.h"
#include "gdbext/commands/views.h"
#include "gdbext/gdb/bodies.h"
#include "gdbext/gdb/english.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/settings.h"
#include "gdbext/state/surroundings.h"
#include "runtime/abi.h"

#include <stdlib.h>
#include <string.h>

/* The further captures of each step. */
enum { HOOKS = LOOKED_AROUND };
enum { REASON = LOOKED_AROUND };

#define HOOK "if $_coz_own_stop\nset var $_coz_own_stop = 0\nelse\ncoz-sample\nend"

static struct helper counters = {
	"serve-track",
	"coz: counting has stopped, as its helper does not answer\n  Type the \"coz track\" command again.\n",
	.channel = -1
};
static bool is_tracking, is_profiling;
static bool is_over; /* but the hooks are still to be taken out */

void start_track(const struct words *input)
{
	look_around("track-switch", input->items[1]);
	capture_hooks();
}

static void add_point(struct words *request, const char *name, const char *addresses,
		      const char *obstacle, const char *visits)
{
	words_add(request, name);
	words_add(request, addresses);
	words_add(request, obstacle);
	words_add(request, visits);
}

/* Why a hardware breakpoint of ours cannot count it, or "". */
static const char *obstacle_to(const struct breakpoint *point, const char *table)
{
	if (*point->condition)
		return "it has a condition";
	/* GDB could not resume a thread whose registers are taken, and would leave it broken. */
	if (uses_debug_registers(table))
		return "the debug registers are left to GDB's watchpoints";
	return stops_at_any(table, point->addresses) ? "GDB has a breakpoint there too" : "";
}

static void set_hooks(const char *captured, bool is_on)
{
	static const char *const takers[] = { "watch", "rwatch", "awatch", "hbreak", "thbreak" };

	stop_hook_set(captured, FOR_TRACKING, is_on ? HOOK : "");
	for (size_t i = 0; i < COUNT_OF(takers); i++)
		hook_set(captured, scratch_format("hookpost-%s", takers[i]),
			 is_on ? "coz-event watching" : "");
	english_set(FOR_STOPS, is_on);
	is_tracking = is_on;
	is_over = false;
}

static struct words request_with_points(const char *name, const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words listing = request_for("points");
	struct words request = request_for(name), points = { 0 };
	struct breakpoint breakpoint;

	words_add(&request, scratch_format("%d", is_remote(&inferior) ? 0 : inferior.pid));
	if (is_profiling && controller_is_running())
		controller_ask(&listing, &points);
	for (size_t at = 0; at + POINT_WORDS <= points.count; at += POINT_WORDS)
		if (same(word_at(&points, at + POINT_KIND), "throughput"))
			add_point(&request, points.items[at], "", "",
				  word_at(&points, at + POINT_VISITS));
	for (const struct mark *mark = first_mark(); mark && !is_profiling; mark = mark->next)
		if (same(mark->kind, "progress") &&
		    find_breakpoint(word_at(input, BREAKPOINTS), mark->number, &breakpoint))
			add_point(&request, mark->name, breakpoint.addresses,
				  obstacle_to(&breakpoint, word_at(input, BREAKPOINTS)), "");
	return request;
}

void step_track_ready(const struct words *input)
{
	const struct words request = request_with_points("ready", input);

	helper_ask(&counters, &request, NULL);
}

static void turn_off(const char *hooks)
{
	struct words request = request_for("off");

	words_add(&request, "");
	if (helper_is_running(&counters))
		helper_ask(&counters, &request, NULL);
	helper_end(&counters);
	set_hooks(hooks, false);
	show("Counting is off.\n");
}

static bool can_count(const struct inferior *inferior)
{
	if (is_remote(inferior))
		fail("coz: counters work only on this machine, and the target is remote\n"
		     "  Run \"coz track -p PID\" in a shell there.\n");
	else if (strstr(inferior->connection, "(core)"))
		fail("coz: a core file has nothing to count\n  Drop it with \"core-file\".\n");
	else
		return true;
	return false;
}

static void turn_on(const struct words *input, const struct words *typed)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	struct words request = request_for("on"), is_for_shell = { 0 };

	words_add(&request, "track");
	for (size_t i = 0; i < typed->count; i++)
		words_add(&request, expand_home(typed->items[i]));
	if (!helper_ask(&counters, &request, &is_for_shell))
		return;
	if (is_for_shell.count) {
		view("track", word_at(input, PLAN));
	} else if (can_count(&inferior)) {
		emit("set var $_coz_own_stop = 0");
		set_hooks(word_at(input, HOOKS), true);
		show("Counting while the program runs, until \"coz track off\".\n");
		step_track_ready(input);
	}
}

void step_track_switch(const struct words *input)
{
	const struct words typed = words_split(word_at(input, PLAN));

	if (typed.count != 1 || !same(typed.items[0], "off"))
		turn_on(input, &typed);
	else if (is_tracking)
		turn_off(word_at(input, HOOKS));
	else
		fail("coz: counting is not on\n  \"coz track -c SPEC\" turns it on.\n");
	if (!is_tracking)
		helper_end(&counters);
}

static void capture_stop(void)
{
	capture_surroundings("");
	capture("info program");
}

void track_define_hook(void)
{
	emit("define coz-sample");
	emit_hook_body("track-stop", capture_stop);
	emit("end");
	emit("document coz-sample");
	emit("For the hook of \"coz track\".");
	emit("end");
}

static bool has_commands_to_run(const struct words *input)
{
	static const char stopped[] = "stopped at breakpoint ";
	struct breakpoint breakpoint;

	for (const char *at = word_at(input, REASON); (at = strstr(at, stopped));) {
		at += strlen(stopped);
		if (find_breakpoint(word_at(input, BREAKPOINTS), (int)strtol(at, NULL, 10),
				    &breakpoint) &&
		    breakpoint.has_commands)
			return true;
	}
	return false;
}

static bool is_runtime_starting(const struct words *input)
{
	const struct words rows = lines_of(word_at(input, THREADS));

	for (size_t i = 0; i < rows.count; i++)
		if (rows.items[i][0] == '*' && strstr(rows.items[i], COZ_READY_FUNCTION))
			return true;
	return false;
}

/* Returns whether counting goes on. */
static bool take_sample(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_with_points("stop", input);
	struct words is_last = { 0 };

	if (!helper_is_running(&counters))
		fail("%s", counters.silence);
	return helper_is_running(&counters) && can_count(&inferior) &&
	       helper_ask(&counters, &request, &is_last) && !is_last.count;
}

void step_track_stop(const struct words *input)
{
	const bool must_not_emit = has_commands_to_run(input);

	if (!is_tracking || is_runtime_starting(input))
		return;
	/* An error in a hook would hide the stop. */
	script_forgive(true);
	script_bypass(must_not_emit);
	is_over = is_over || !take_sample(input);
	script_bypass(false);
	script_forgive(false);
	if (is_over && !must_not_emit)
		emit("coz track off");
}

void track_look_again(void)
{
	if (is_tracking && helper_is_running(&counters))
		look_around("track-ready", "");
}

void track_note_profiling(const struct words *input, bool is_on)
{
	is_profiling = is_on;
	if (is_tracking && helper_is_running(&counters))
		step_track_ready(input);
}

void track_skip_stop(void)
{
	if (is_tracking)
		emit("set var $_coz_own_stop = 1");
}
