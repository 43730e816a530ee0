#include "gdbext/commands.h"

#include "gdbext/commands/begin.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/gdb/bodies.h"
#include "gdbext/gdb/english.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/undo.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/started.h"

#define WHERE_HELP                                                                          \
	"WHERE is a breakpoint's number, or any location that \"break\" takes. It\n"        \
	"defaults to the newest breakpoint, which then no longer stops. A point may have\n" \
	"a condition, as in \"reply.c:88 if status == 200\"."

#define KEY_HELP                                                                            \
	"A key, such as request->id, tells which begin an end belongs to, in any thread.\n" \
	"Without one, they are paired by thread, or else in order.\n"

#define EVENT "event"

static void step_remote_wait(const struct words *input)
{
	(void)input;
	remote_await_reply(commands_take_step);
}

static const struct step {
	const char *name;
	step_function *take;
	const char *help; /* NULL for a later step of some command */
} steps[] = {
	{ "progress", start_marking,
	  "Count throughput at a breakpoint or location.\n"
	  "Usage: coz progress [-name NAME] [WHERE]\n"
	  "Choose a place that is passed once for each unit of work.\n" WHERE_HELP },
	{ "begin", start_marking,
	  "Mark where a request begins, to measure latency.\n"
	  "Usage: coz begin [-name NAME] [WHERE] [key EXPRESSION]\n"
	  "NAME pairs it with a \"coz end\", and defaults to \"latency\".\n" KEY_HELP WHERE_HELP },
	{ "end", start_marking,
	  "Mark where a request ends, to measure latency.\n"
	  "Usage: coz end [-name NAME] [WHERE] [key EXPRESSION]\n"
	  "NAME pairs it with a \"coz begin\", and defaults to \"latency\".\n" KEY_HELP
		  WHERE_HELP },
	{ "line", start_marking,
	  "Experiment only on this line, and any others so named.\n"
	  "Usage: coz line [WHERE]\n" WHERE_HELP },
	{ "function", start_marking,
	  "Experiment only on this function, and any others so named.\n"
	  "Usage: coz function NAME" },
	{ "speedup", start_speedup,
	  "Fix the speedup that experiments try.\n"
	  "Usage: coz speedup PERCENT|auto\n"
	  "PERCENT is from 0 to 100. Baselines are run in between." },
	{ "scope", start_scope,
	  "Choose the code and the threads that are tested.\n"
	  "Usage: coz scope binary|source|exclude|thread PATTERN\n"
	  "       coz scope under FUNCTION\n"
	  "% is the wildcard, and patterns add up. The default is your own code: the executable\n"
	  "and the libraries built with it, less dependencies. The pattern \"default\" goes back to that." },
	{ "output", start_output,
	  "Name the profile file.\n"
	  "Usage: coz output FILE\n"
	  "The default is profile.coz. Runs are appended to it." },
	{ "set", start_set,
	  "Set any option of the shell's \"coz run\".\n"
	  "Usage: coz set OPTION VALUE\n"
	  "For example \"coz set load redis-benchmark -q\". The value \"default\" unsets it." },
	{ "run", start_run,
	  "Start or continue the program, profiled, then report.\n"
	  "Usage: coz run [DURATION]\n"
	  "It runs until DURATION (such as 500ms, 20s or 2m), its exit, a stop or Ctrl-C.\n"
	  "A live program stays alive, and another \"coz run\" adds to the results." },
	{ "start", start_start,
	  "Profile during ordinary \"run\", \"continue\" and stepping.\n"
	  "Usage: coz start\n"
	  "Time spent stopped does not count. Points and settings may change at any stop." },
	{ "stop", start_stop,
	  "End what \"coz start\" began, and report.\n"
	  "Usage: coz stop" },
	{ "threads", start_threads,
	  "Show each thread's samples, time paused and time blocked.\n"
	  "Usage: coz threads" },
	{ "save", start_save,
	  "Write the points and settings as commands.\n"
	  "Usage: coz save FILE\n"
	  "\"source FILE\" sets them again." },
	{ "info", start_info,
	  "Show the settings, and each point with its visits.\n"
	  "Usage: coz info" },
	{ "delete", start_delete,
	  "Give a breakpoint back, or all of them.\n"
	  "Usage: coz delete [N]\n"
	  "One that you set with \"break\" stops again. One that coz made is deleted." },
	{ "reset", start_reset,
	  "Leave earlier runs out of reports.\n"
	  "Usage: coz reset\n"
	  "The profile file keeps them." },
	{ "report", start_view,
	  "Say what is worth making faster.\n"
	  "Usage: coz report [OPTIONS] [FILE...]\n"
	  "It takes the same options as in the shell: see \"coz report --help\"." },
	{ "annotate", start_annotate,
	  "Show source beside its samples, gains and visits.\n"
	  "Usage: coz annotate [OPTIONS] [LOCATION]\n"
	  "LOCATION is as for \"list\". Without one, it shows the hottest functions.\n"
	  "It takes the same options as in the shell: see \"coz annotate --help\"." },
	{ "plot", start_view,
	  "Draw the profile as one HTML page, and open it.\n"
	  "Usage: coz plot [-o PAGE] [--no-browser] [FILE...]\n"
	  "It takes the same options as in the shell: see \"coz plot --help\"." },
	{ "prof", start_view,
	  "Show where the CPU time goes.\n"
	  "Usage: coz prof [OPTIONS] [COMMAND...]\n"
	  "Without a command it shows the profile so far. After \"coz start\" that needs no point.\n"
	  "It takes the same options as in the shell: see \"coz prof --help\"." },
	{ "diff", start_view,
	  "Set the gain achieved beside the gain predicted.\n"
	  "Usage: coz diff [OPTIONS] [BEFORE AFTER]\n"
	  "Without files it compares the last two builds in the profile.\n"
	  "It takes the same options as in the shell: see \"coz diff --help\"." },
	{ "track", start_track,
	  "Count events in each thread, and print the counts at every stop.\n"
	  "Usage: coz track -c SPEC... [OPTIONS] | off\n"
	  "After \"coz track -c task-clock,page-faults\", \"next\" shows what a line costs. With\n"
	  "progress points it also gives events per visit. See \"coz track -h\"." },
	{ "track-switch", step_track_switch, NULL },
	{ "track-ready", step_track_ready, NULL },
	{ "track-stop", step_track_stop, NULL },
	{ "mark-find", step_mark_find, NULL },
	{ "mark-compiled", step_mark_compiled, NULL },
	{ "mark-name", step_mark_name, NULL },
	{ "delete-unpatch", step_delete, NULL },
	{ "launch-run", step_launch_run, NULL },
	{ "launch-check", step_launch_check, NULL },
	{ "inject-look", step_inject_look, NULL },
	{ "inject-choose", step_inject_choose, NULL },
	{ "inject-load", step_inject_load, NULL },
	{ "inject-tidy", step_inject_tidy, NULL },
	{ "inject-check", step_inject_check, NULL },
	{ "detour-launched", step_detour_launched, NULL },
	{ "detour-check", step_detour_check, NULL },
	{ "handover-load", step_handover_load, NULL },
	{ "handover-check", step_handover_check, NULL },
	{ "release-detached", step_release_detached, NULL },
	{ "release-unpatch", step_release_unpatch, NULL },
	{ "release-call", step_release_call, NULL },
	{ "release-finish", step_release_finish, NULL },
	{ "run-inspect", step_run_inspect, NULL },
	{ "run-begin", step_run_begin, NULL },
	{ "run-continue", step_run_continue, NULL },
	{ "run-end", step_run_end, NULL },
	{ "start-arm", step_start_arm, NULL },
	{ "start-disarm", step_disarm_next_run, NULL },
	{ "start-rearm", step_start_rearm, NULL },
	{ "start-flush", step_start_flush, NULL },
	{ "start-exiting", step_start_exiting, NULL },
	{ "remote-wait", step_remote_wait, NULL },
	{ "save-write", step_save_write, NULL },
	{ "threads-show", step_threads, NULL },
	{ "view-flush", step_view_flush, NULL },
	{ "annotate-located", step_annotate_located, NULL },
	{ "view", step_view, NULL },
	{ "info-show", step_info, NULL },
};

static void emit_document(const char *command, const char *help)
{
	const struct words lines = lines_of(help);

	emit("document %s", command);
	for (size_t i = 0; i < lines.count; i++)
		emit("%s", lines.items[i]);
	emit("end");
}

static void define_commands(void)
{
	emit("define coz");
	emit_command_body("unknown");
	emit("end");
	emit_document("coz",
		      "Causal profiling: find the lines that are worth making faster.\n"
		      "Set a breakpoint where a unit of work is done, then type \"coz progress\"\n"
		      "and \"coz run 20s\". See coz-gdb(7).");
	emit("define-prefix coz");
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (!steps[i].help)
			continue;
		emit("define coz %s", steps[i].name);
		emit_command_body(steps[i].name);
		emit("end");
		emit_document(scratch_format("coz %s", steps[i].name), steps[i].help);
	}
	emit("define coz-event");
	emit_event_body(EVENT);
	emit("end");
	emit_document("coz-event", "For coz's own hooks and breakpoints.");
	track_define_hook();
	define_failing();
	emit("set var $_coz_again = 0");
	/* Frees the one reader slot. With a process, that would drop its JIT symbols. */
	emit("if $_thread");
	emit("else");
	emit("jit-reader-unload");
	emit("end");
}

static const struct step *find_step(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (same(name, steps[i].name))
			return &steps[i];
	return NULL;
}

static bool changes_settings(const char *command)
{
	static const char *const changing[] = { "progress", "begin",   "end",	"line",
						"function", "speedup", "scope", "output",
						"set",	    "delete",  "reset" };

	for (size_t i = 0; i < COUNT_OF(changing); i++)
		if (same(command, changing[i]))
			return true;
	return false;
}

static void start_command(const struct step *step, struct words input)
{
	input.items[1] = typed_arguments(word_at(&input, 1));
	script_forgive(false);
	undo_emit(UNDO_SOON);
	if (!input.items[1])
		fail("coz: trace-commands is on, which spoils what coz reads from GDB\n  Type: set trace-commands off\n");
	else if (step)
		step->take(&input);
	else if (same(input.items[0], EVENT))
		start_event(&input);
	else if (*input.items[1])
		fail("coz: there is no command \"%s\"\n  \"help coz\" lists them.\n",
		     input.items[1]);
	else
		emit("help coz");
}

void commands_take_step(struct words input)
{
	static bool is_defined, has_changed, is_in_event;

	if (input.count == 0) {
		if (!is_defined)
			define_commands();
		is_defined = true;
		return;
	}

	const struct step *step = find_step(input.items[0]);

	/* It comes in the middle of other commands, and must leave their state alone. */
	if (step && step->take == step_track_stop) {
		step->take(&input);
		return;
	}
	controller_guard(0);
	if (step && !step->help) {
		step->take(&input);
	} else {
		is_in_event = same(input.items[0], EVENT);
		english_set(FOR_EVENT, is_in_event);
		if (!is_in_event)
			english_set(FOR_COMMAND, true);
		has_changed = changes_settings(input.items[0]);
		start_command(step, input);
	}
	/* A change takes effect as its command ends. */
	if (has_changed && !script_continues()) {
		has_changed = false;
		if (is_started())
			run_inspect(OPEN_PLAN);
		else
			track_look_again();
	}
	if (!script_continues()) {
		english_set(is_in_event ? FOR_EVENT : FOR_COMMAND, false);
		is_in_event = false;
	}
}
