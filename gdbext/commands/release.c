/* Before `detach` and `quit`: leaves an injected process as it was found. */
#include "gdbext/commands/begin.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/undo.h"
#include "gdbext/state/calls.h"
#include "gdbext/state/edits.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/injected.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/started.h"

enum { MASKS = LOOKED_AROUND, RUNTIME, HOOKS = LOOKED_AROUND };

void step_release_unpatch(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_about("unpatch", input);
	struct words data = { 0 };

	if (injection_of(&inferior) && (remote_process(&inferior) || controller_is_running())) {
		if (!target_ask(input, &request, &data))
			return;
		edits_apply(&data, 0, "");
	}
	run_delete_breakpoints(word_at(input, BREAKPOINTS));
	look_around("release-call", "");
	calls_capture_masks(word_at(input, THREADS));
	capture_runtime();
}

void step_release_call(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words sturdy = calls_sturdy_threads(word_at(input, MASKS));

	/* Failing this, the controller releases it once GDB has let go. */
	if (injection_of(&inferior) == INJECTED_BY_CALLS && has_runtime(word_at(input, RUNTIME)) &&
	    sturdy.count) {
		calls_prepare(word_at(input, BREAKPOINTS));
		aside_begin();
		emit("set var $_coz_saved = $_coz_release()");
		calls_emit_settling(&inferior);
		calls_finish(sturdy.items[0], CALL_ALONE | CALL_GIVES_UP);
		undo_emit(UNDO_SOON);
	}
	look_around("release-finish", "");
	capture_hooks();
}

void step_release_finish(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_for("release");

	if ((remote_process(&inferior) || controller_is_running()) &&
	    !target_ask(input, &request, NULL))
		return;
	remote_end();
	disarm_next_run(word_at(input, BREAKPOINTS));
	run_remove_hooks(word_at(input, HOOKS));
	track_note_profiling(input, false);
	note_injection(NOT_INJECTED, 0, word_at(input, HOOKS));
}

/* After `detach`, the controller can trace it. */
void step_release_detached(const struct words *input)
{
	if (controller_is_running())
		controller_tell("release", "");
	hook_set(word_at(input, 1), "hookpost-detach", "");
}
