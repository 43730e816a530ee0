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
	bool has_any = false;

	EACH (caller, &callers)
		has_any |= add_if_possible(
			patcher, taps, tap_at(file, COZ_TAP_AFTER, caller->end, call->span.begin));
	return has_any;
}

/* Returns false for a wait that stays unseen. */
static bool tap_call(const struct patcher *patcher, struct code_file *file,
		     const struct system_call *call, tap_list *taps)
{
	const enum coz_call kind = coz_call_of(call->number);
	struct spot before = tap_at(file, COZ_TAP_BEFORE_ALONE, call->span.begin, call->span.begin);

	/* A thread that ends may have just given up its stack. */
	if (call->number != ANY_CALL &&
	    (kind == COZ_CALL_OTHER || (kind == COZ_CALL_EXIT && call->follows_another) ||
	     (kind >= COZ_CALL_MAP && go_kind_at(file->module, call->start) != NOT_GO)))
		return true;
	if (call->is_stub) {
		tap_stub(patcher, file, call, taps);
		return true;
	}
	if (!patcher_has_window(patcher, &before)) {
		if (call->exiting_function &&
		    (!taps->count ||
		     taps->items[taps->count - 1].address != call->exiting_function))
			add_if_possible(patcher, taps,
					tap_at(file, COZ_TAP_BEFORE_EXIT, call->exiting_function,
					       call->span.begin));
		return kind != COZ_CALL_FUTEX && (kind < COZ_CALL_POLL || kind > COZ_CALL_SELECT);
	}
	if (needs_second_tap(kind) && tap_after(patcher, file, call, taps))
		before.tap = COZ_TAP_BEFORE;
	return PUSH(taps, before);
}

static bool tap_scheduler(const struct patcher *patcher, struct code_file *file, tap_list *taps)
{
	static const struct {
		const char *function;
		enum coz_tap tap;
	} wanted[] = { { "runtime.schedule", COZ_TAP_SCHEDULE },
		       { "runtime.execute", COZ_TAP_EXECUTE },
		       { "runtime.ready", COZ_TAP_READY } };
	bool has_all = true;

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		const uint64_t entry = go_function_named(file->module, wanted[i].function);

		has_all &= entry && code_map_around(file, entry) &&
			   add_if_possible(patcher, taps, tap_at(file, wanted[i].tap, entry, 0));
	}
	return has_all;
}

bool taps_find(const struct patcher *patcher, struct code_file *file, tap_list *taps)
{
	if (!code_map_of(file))
		return !file->is_executable;

	AUTO_FREE system_call_list calls = system_calls_find(file->map, file->module);
	bool has_all = true;

	EACH (call, &calls)
		has_all &= tap_call(patcher, file, call, taps);
	if (file->is_executable && module_is_go(file->module))
		has_all &= tap_scheduler(patcher, file, taps);
	return has_all;
}
