#include "gdbext/commands/handover.h"

#include "gdbext/commands/begin.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/commands/views.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/injected.h"

#include <string.h>

enum { PROCESS = PLAN + 1 };
enum { HOOKS = LOOKED_AROUND };

/* A front end takes a detach for the end of its session. */
bool handover_is_possible(const struct words *input)
{
	return !same(word_at(input, PLAN), OPEN_PLAN) && !has_front_end() &&
	       !strstr(word_at(input, STOP_MODE), " is on") &&
	       !has_enabled_breakpoint(word_at(input, BREAKPOINTS));
}

void handover_start(const struct words *input)
{
	emit_quietly("detach");
	continue_with("handover-load");
	pass_on(word_at(input, PLAN));
	pass_on(scratch_format("%d", read_inferior(word_at(input, INFERIOR)).pid));
}

void step_handover_load(const struct words *input)
{
	const bool is_loaded = controller_tell("take-over", word_at(input, PROCESS));

	track_skip_stop();
	emit_quietly("with exec-file-mismatch off -- attach %s", word_at(input, PROCESS));
	if (!is_loaded)
		return;
	look_around("handover-check", word_at(input, PLAN));
	capture_hooks();
}

void step_handover_check(const struct words *input)
{
	note_injection(INJECTED_BY_CONTROLLER, read_inferior(word_at(input, INFERIOR)).pid,
		       word_at(input, HOOKS));
	run_begin(input);
}
