#include "lib/arch/system_calls.h"

#include "lib/arch/native.h"
#include "lib/symbols/go.h"

#include <sys/syscall.h>

enum { SIZE = sizeof COZ_SYSTEM_CALL - 1, LONGEST_APPROACH = 32 };

static bool runs_on(const struct instruction *instruction)
{
	return instruction->flow == FLOW_ON || instruction->flow == FLOW_BRANCH;
}

/* Returns whether anything on the way sets the call's number. */
static bool read_approach(const struct code_map *map, struct system_call *call)
{
	const struct code_bytes code = layout_segment(map->layout, call->span.begin);
	struct instruction before = { 0 }, first = { 0 };
	bool has_number = false;
	int length = 0, last_branch = -1;

	for (; length < LONGEST_APPROACH && !code_map_is_entry(map, call->start) &&
	       code_map_before(map, call->start, &before) && runs_on(&before);
	     length++) {
		call->start = before.address;
		has_number =
			has_number || native_sets_call_number(code, before.address, &call->number);
		last_branch = before.flow == FLOW_BRANCH ? length : last_branch;
		first = before.is_landing ? first : before;
	}
	call->follows_another =
		code_map_before(map, call->start, &before) && before.flow == FLOW_KERNEL;
	call->returns_at_once = code_map_decode(map, call->span.end, &before) &&
				before.flow == FLOW_END && native_can_move(code, before.address) &&
				!call->follows_another;
	call->is_stub = call->returns_at_once && call->number == ANY_CALL && last_branch >= 0 &&
			length - last_branch <= 4 && native_effects(code, first.address).loads;
	return has_number;
}

/* glibc's _exit keeps the number in another register, for a loop that leaves no room for a tap. */
static uint64_t exiting_function_at(const struct code_map *map, uint64_t address)
{
	enum { LONGEST = 96 };
	const struct mapped_function *function = code_map_function(map, address);
	const struct code_bytes code = layout_segment(map->layout, address);
	const uint32_t number = SYS_exit_group;

	if (!function || function->span.end - function->span.begin > LONGEST ||
	    function->span.begin < code.address)
		return 0;
	return memmem(code.bytes + (function->span.begin - code.address),
		      address - function->span.begin, &number, sizeof number) ?
		       function->span.begin :
		       0;
}

/* Outside any known function the bytes could be data, so more has to fit. */
static void consider(struct code_map *map, uint64_t address, system_call_list *calls)
{
	struct system_call call = { { address, address + SIZE }, ANY_CALL, .start = address };

	code_map_study(map, address);
	if (!code_map_starts_at(map, address) || !code_map_is_sound(map, address) ||
	    !(read_approach(map, &call) || code_map_function(map, address)))
		return;
	if (call.number == ANY_CALL)
		call.exiting_function = exiting_function_at(map, address);
	PUSH(calls, call);
}

system_call_list system_calls_find(struct code_map *map, struct module *module)
{
	system_call_list calls = { 0 };

	EACH (span, &map->layout->code) {
		const struct code_bytes code = layout_segment(map->layout, span->begin);
		const uint8_t *at = code.bytes + (span->begin - code.address),
			      *end = at + (span->end - span->begin);

		for (; (at = memmem(at, end - at, COZ_SYSTEM_CALL, SIZE)); at++)
			if (go_kind_at(module, code.address + (at - code.bytes)) != GO_COMPILED)
				consider(map, code.address + (at - code.bytes), &calls);
	}
	return calls;
}

static void add_calls(const struct code_map *map, uint64_t function, int jumps_left,
		      span_list *calls)
{
	struct instruction instruction;

	EACH (transfer, &map->transfers) {
		if (transfer->target != function ||
		    !code_map_decode(map, transfer->address, &instruction))
			continue;
		if (instruction.flow == FLOW_CALL)
			PUSH(calls, (struct span){ instruction.address, instruction.end });
		else if (jumps_left && code_map_is_entry(map, instruction.address))
			add_calls(map, instruction.address, jumps_left - 1, calls);
	}
}

span_list calls_leading_to(struct code_map *map, uint64_t function)
{
	enum { MOST_JUMPS = 3 };
	span_list calls = { 0 };

	code_map_study_all(map);
	add_calls(map, function, MOST_JUMPS, &calls);
	return calls;
}
