#include "lib/control/taps.h"

#include "lib/arch/system_calls.h"
#include "lib/symbols/go.h"

static struct spot tap_at(struct code_file *file, enum coz_tap tap, uint64_t address, uint64_t call)
{
	return (struct spot){ file, address, .is_in_load = true, .tap = tap, .call = call };
}

static bool add_if_possible(const struct patcher *patcher, tap_list *taps, struct spot tap)
{
	return patcher_has_window(patcher, &tap) && PUSH(taps, tap);
}

static bool needs_second_tap(enum coz_call kind)
{
	return kind != COZ_CALL_CLOSE && kind != COZ_CALL_DUPLICATE && kind != COZ_CALL_WAKE &&
	       kind != COZ_CALL_EXEC && kind != COZ_CALL_EXIT && kind != COZ_CALL_EXIT_ALL &&
	       kind != COZ_CALL_CONFINE && kind != COZ_CALL_MAP && kind != COZ_CALL_UNMAP;
}

static void tap_stub(const struct patcher *patcher, struct code_file *file,
		     const struct system_call *call, tap_list *taps)
{
	AUTO_FREE span_list callers = calls_leading_to(file->map, call->start);

	EACH (caller, &callers)
		if (add_if_possible(patcher, taps,
				    tap_at(file, COZ_TAP_AFTER, caller->end, call->span.begin)))
			add_if_possible(
				patcher, taps,
				tap_at(file, COZ_TAP_BEFORE_STUB, caller->begin, call->span.begin));
}

/* A function that returns at once may leave no room, but its callers do. */
static bool tap_after(const struct patcher *patcher, struct code_file *file,
		      const struct system_call *call, tap_list *taps)
{
	if (add_if_possible(patcher, taps,
			    tap_at(file, COZ_TAP_AFTER, call->span.end, call->span.begin)))
		return true;

	AUTO_FREE span_list callers =
		call->returns_at_once && go_kind_at(file->module, call->start) == NOT_GO ?
			calls_leading_to(file->map, call->start) :
			(span_list){ 0 };

	EACH (caller, &callers)
		add_if_possible(patcher, taps,
				tap_at(file, COZ_TAP_AFTER, caller->end, call->span.begin));
	return callers.count;
}

static void tap_call(const struct patcher *patcher, struct code_file *file,
		     const struct system_call *call, tap_list *taps)
{
	const enum coz_call kind = coz_call_of(call->number);
	struct spot before = tap_at(file, COZ_TAP_BEFORE_ALONE, call->span.begin, call->span.begin);

	/* A thread that ends may have just given up its stack. */
	if (call->number != ANY_CALL &&
	    (kind == COZ_CALL_OTHER || (kind == COZ_CALL_EXIT && call->follows_another) ||
	     (kind >= COZ_CALL_MAP && go_kind_at(file->module, call->start) != NOT_GO)))
		return;
	if (call->is_stub) {
		tap_stub(patcher, file, call, taps);
	} else if (patcher_has_window(patcher, &before)) {
		if (needs_second_tap(kind) && tap_after(patcher, file, call, taps))
			before.tap = COZ_TAP_BEFORE;
		PUSH(taps, before);
	}
}

static void tap_scheduler(const struct patcher *patcher, struct code_file *file, tap_list *taps)
{
	static const struct {
		const char *function;
		enum coz_tap tap;
	} wanted[] = { { "runtime.schedule", COZ_TAP_SCHEDULE },
		       { "runtime.execute", COZ_TAP_EXECUTE },
		       { "runtime.ready", COZ_TAP_READY } };

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		const uint64_t entry = go_function_named(file->module, wanted[i].function);

		if (entry && code_map_around(file, entry))
			add_if_possible(patcher, taps, tap_at(file, wanted[i].tap, entry, 0));
	}
}

tap_list taps_find(const struct patcher *patcher, struct code_file *file)
{
	tap_list taps = { 0 };

	if (!code_map_of(file))
		return taps;

	AUTO_FREE system_call_list calls = system_calls_find(file->map, file->module);

	EACH (call, &calls)
		tap_call(patcher, file, call, &taps);
	if (file->is_executable)
		tap_scheduler(patcher, file, &taps);
	return taps;
}
