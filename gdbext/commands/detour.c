#include "gdbext/commands/detour.h"

#include "gdbext/commands/begin.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/undo.h"
#include "gdbext/state/architecture.h"
#include "gdbext/state/calls.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/injected.h"
#include "runtime/abi.h"

#include <sys/mman.h>

/* What the controller gives. From SIZE on they are distances in the runtime. */
enum {
	PATH,
	ENTRY,
	SYSTEM_CALL,
	PAST_CALL,
	RESIDENT,
	SIZE,
	CODE_SIZE,
	STORED,
	ORDERS,
	DETOUR,
	DETOUR_END
};
enum { HOOKS = LOOKED_AROUND, WAS_FRESH, OUTCOME };

void detour_launch(const char *plan)
{
	track_skip_stop();
	emit("with print frame-info short-location -- starti");
	look_around("detour-launched", plan);
	capture("info signals");
	capture("show architecture");
}

void step_detour_launched(const struct words *input)
{
	undo_emit(UNDO_SOON);
	architecture_choose(word_at(input, ARCHITECTURE));
	if (read_inferior(word_at(input, INFERIOR)).pid)
		detour_start(input, true);
	else
		fail("coz: the program did not start\n  Check that it does with a plain \"run\".\n");
}

static void emit_running_to(const char *address)
{
	emit_silent_breakpoint(scratch_format("tbreak *%s", address), "");
	emit("continue");
}

static void emit_system_call(const struct words *plan, long number, const char *arguments)
{
	const struct words names = words_split(architecture()->call_registers);
	const struct words values = words_split(scratch_format("%ld %s", number, arguments));

	emit("set var $pc = %s", word_at(plan, SYSTEM_CALL));
	for (size_t i = 0; i < values.count; i++)
		emit("set var %s = %s", word_at(&names, i), values.items[i]);
	emit_running_to(word_at(plan, PAST_CALL)); /* a step could end in a signal handler */
}

static void emit_copying(const struct words *plan)
{
	emit_system_call(plan, architecture()->mmap,
			 scratch_format("0 %s %#x %#x -1 0", word_at(plan, SIZE),
					PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS));
	emit("set var $_coz_base = (long)%s", architecture()->result);
	emit("if $_coz_base > 0");
	emit("restore %s binary $_coz_base 0 %s", word_at(plan, PATH), word_at(plan, STORED));
	emit_system_call(plan, architecture()->mprotect,
			 scratch_format("$_coz_base %s %#x", word_at(plan, CODE_SIZE),
					PROT_READ | PROT_EXEC));
	emit("set var $_coz_base = %s ? 0 : $_coz_base", architecture()->result);
	emit("end");
}

static void emit_detour(const struct words *plan)
{
	const struct words saved = words_split(architecture()->general_registers);

	emit("frame 0");
	for (size_t i = 0; i < saved.count; i++)
		emit("set var $_coz_register%zu = %s", i, saved.items[i]);
	emit("set var $_coz_base = %s", word_at(plan, RESIDENT));
	if (same(word_at(plan, RESIDENT), "0x0"))
		emit_copying(plan);
	emit("if $_coz_base > 0");
	emit("restore %s binary $_coz_base+%s-%s %s", word_at(plan, PATH), word_at(plan, ORDERS),
	     word_at(plan, STORED), word_at(plan, STORED));
	emit("set var $pc = $_coz_base + %s", word_at(plan, DETOUR));
	emit_running_to(scratch_format("$_coz_base + %s", word_at(plan, DETOUR_END)));
	emit("set var $_coz_outcome = (int)%s", architecture()->result);
	emit("end");
	for (size_t i = 0; i < saved.count; i++)
		emit("set var %s = $_coz_register%zu", saved.items[i], i);
}

void detour_start(const struct words *input, bool is_fresh)
{
	struct words request = request_for("detour"), plan = { 0 };

	words_add(&request, scratch_format("%d", read_inferior(word_at(input, INFERIOR)).pid));
	words_add(&request, is_fresh ? "fresh" : "");
	if (!controller_ask(&request, &plan))
		return;
	calls_prepare(word_at(input, BREAKPOINTS));
	calls_pass_signals(word_at(input, SIGNAL_HANDLING));
	emit("set var $_coz_outcome = %d", COZ_NO_ROOM);
	/* Past its loader, all of its libraries are there. */
	if (is_fresh) {
		emit("with language c -- set var $_coz_is_early = (long)$pc != %s",
		     word_at(&plan, ENTRY));
		emit("if $_coz_is_early");
		emit_running_to(word_at(&plan, ENTRY));
		emit("end");
	}
	aside_begin();
	emit_detour(&plan);
	aside_finish("with scheduler-locking on --");
	undo_emit(UNDO_SOON);
	look_around("detour-check", word_at(input, PLAN));
	capture_hooks();
	pass_on(is_fresh ? "fresh" : "");
	capture("printf \"%%d\", $_coz_outcome");
}

void step_detour_check(const struct words *input)
{
	if (*word_at(input, OUTCOME) == '-') {
		controller_tell("explain", word_at(input, OUTCOME));
		return;
	}
	if (!*word_at(input, WAS_FRESH))
		note_injection(INJECTED_BY_CONTROLLER, read_inferior(word_at(input, INFERIOR)).pid,
			       word_at(input, HOOKS));
	run_begin(input);
}
