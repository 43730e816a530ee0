#include "lib/arch/window.h"

#include "lib/arch/native.h"
#include "lib/symbols/go.h"

#include <sys/param.h>

/* How far to look on each side, in instructions, and back among earlier windows. */
enum { REACH = 24, NEARBY_WINDOWS = 64 };

/* Lower is better. */
enum cost {
	/* A fault there would show the trampoline's address. */
	COST_MEMORY = 2 * REACH,
	COST_NOT_PLAIN = 4 * REACH,
	COST_WIDE = 16 * REACH,
	COST_FAKED_CALL = 64 * REACH,
};

static bool is_occupied(const struct window_rules *rules, uint64_t address)
{
	const size_t count =
		count_up_to(rules->occupied, rules->occupied_count, sizeof address, address);

	return count && rules->occupied[count - 1] == address;
}

static bool can_be_entered(const struct code_map *map, const struct window_rules *rules,
			   struct span span)
{
	for (uint64_t at = span.begin + 1; at < span.end; at++)
		if (code_map_is_entry(map, at) || is_occupied(rules, at) ||
		    (rules->go && rules->has_run && code_map_starts_at(map, at) &&
		     go_may_rest_at(rules->go, at)))
			return true;
	return false;
}

static bool hides_stop(const struct window_rules *rules, struct span span)
{
	return rules->debugged &&
	       module_has_stop_in(rules->debugged, (struct span){ span.begin + 1, span.end });
}

static bool is_understood(const struct code_map *map, const struct window_rules *rules,
			  uint64_t address)
{
	const struct mapped_function *function = code_map_function(map, address);

	return (function ? !function->is_opaque :
			   rules->trusts_gaps && code_map_is_sound(map, address)) &&
	       code_map_starts_at(map, address);
}

static bool can_move(const struct code_map *map, uint64_t address)
{
	return native_can_move(layout_segment(map->layout, address), address);
}

static bool may_fault_in_go(const struct code_map *map, const struct window_rules *rules,
			    uint64_t address)
{
	return rules->go && go_kind_at(rules->go, address) == GO_COMPILED &&
	       native_may_fault_in_go(layout_segment(map->layout, address), address);
}

static void assess_single(const struct instruction *only, struct effects effects, bool may_call,
			  struct window *window)
{
	window->is_plain = only->flow == FLOW_ON && !effects.moves_stack;
	if (may_call && window->fakes_call && only->end - only->address == COZ_BRANCH_SIZE &&
	    only->target) {
		window->form = COZ_PATCH_CALL;
		window->fakes_call = false;
	}
}

/* Fills in the rest of `window` from its span, if that can be patched. */
static bool assess(const struct code_map *map, const struct window_rules *rules, bool may_call,
		   struct window *window)
{
	const struct span span = window->span;
	struct instruction instruction = { 0 };
	struct effects effects = { 0 };
	bool is_dead = false;
	int count = 0;

	*window = (struct window){ span, COZ_PATCH_JUMP, .cost = 0 };
	if (span.end - span.begin < COZ_BRANCH_SIZE || span.end - span.begin > COZ_MAX_PATCH_SIZE ||
	    !native_can_begin_patch(span.begin) || can_be_entered(map, rules, span))
		return false;
	for (uint64_t at = span.begin; at < span.end; at = instruction.end, count++) {
		if (!code_map_decode(map, at, &instruction) || window->fakes_call ||
		    !(is_dead ? instruction.is_padding :
				can_move(map, at) && !may_fault_in_go(map, rules, at)))
			return false;

		const enum flow flow = is_dead ? FLOW_END : instruction.flow;

		effects = native_effects(layout_segment(map->layout, at), at);
		window->cost += !is_dead && (effects.loads || effects.stores) ? COST_MEMORY : 0;
		window->fakes_call = flow == FLOW_CALL;
		is_dead = flow == FLOW_JUMP || flow == FLOW_END;
	}
	window->is_wide = count > 1;
	if (count == 1)
		assess_single(&instruction, effects, may_call, window);
	window->cost += !window->is_plain * COST_NOT_PLAIN + window->is_wide * COST_WIDE +
			window->fakes_call * COST_FAKED_CALL;
	return instruction.end == span.end &&
	       (!window->is_wide ||
		(is_understood(map, rules, span.begin) && !hides_stop(rules, span)));
}

/* The instructions that run straight through an address. */
struct stretch {
	uint64_t bounds[2 * REACH + 2]; /* each one's start, then the last one's end */
	int count, own;
	int first_anchor, last_anchor; /* these run exactly as often as it does */
};

static bool step_back(const struct code_map *map, uint64_t *address, enum flow *flow)
{
	struct instruction instruction;

	if (!code_map_before(map, *address, &instruction))
		return false;
	*address = instruction.address;
	*flow = instruction.flow;
	return *flow == FLOW_ON || *flow == FLOW_BRANCH;
}

static bool find_stretch(const struct code_map *map, const struct window_rules *rules,
			 uint64_t address, bool is_exact, struct stretch *stretch)
{
	const bool may_look_around = is_understood(map, rules, address);
	struct instruction instruction;
	uint64_t at = address, earlier = address;
	int anchors_before = 0;
	enum flow flow = FLOW_ON;

	*stretch = (struct stretch){ 0 };
	while (may_look_around && stretch->own < REACH && !code_map_is_entry(map, at) &&
	       step_back(map, &earlier, &flow)) {
		anchors_before += flow == FLOW_ON && anchors_before == stretch->own && !is_exact;
		stretch->own++;
		at = earlier;
	}
	stretch->first_anchor = stretch->own - anchors_before;
	stretch->last_anchor = stretch->own;
	while (stretch->count <= stretch->own + (may_look_around ? REACH : 0) &&
	       (stretch->count == 0 || !code_map_is_entry(map, at)) &&
	       code_map_decode(map, at, &instruction)) {
		if (stretch->count == stretch->last_anchor + 1 && flow == FLOW_ON && !is_exact)
			stretch->last_anchor++;
		flow = instruction.flow;
		stretch->bounds[stretch->count++] = at;
		at = instruction.end;
	}
	stretch->bounds[stretch->count] = at;
	return stretch->count > stretch->own;
}

static bool overlap(struct span a, struct span b)
{
	return a.begin < b.end && b.begin < a.end;
}

static size_t first_nearby(const window_list *windows)
{
	return windows->count - MIN(windows->count, NEARBY_WINDOWS);
}

static bool find_in_existing(const struct stretch *stretch, const window_list *windows,
			     bool is_exact, uint64_t *anchor)
{
	for (size_t i = first_nearby(windows); i < windows->count; i++) {
		const struct window *window = &windows->items[i];

		for (int k = stretch->first_anchor; k <= stretch->last_anchor; k++) {
			*anchor = stretch->bounds[k];
			if (overlap(window->span, (struct span){ *anchor, *anchor + 1 }) &&
			    !(is_exact && window->form == COZ_PATCH_CALL))
				return true;
		}
	}
	return false;
}

/* Two patches cannot share bytes, so they become one. */
static struct span swallow_neighbours(const window_list *windows, struct span span)
{
	struct span whole = span;

	for (size_t i = first_nearby(windows); i < windows->count; i++) {
		if (overlap(windows->items[i].span, span)) {
			whole.begin = MIN(whole.begin, windows->items[i].span.begin);
			whole.end = MAX(whole.end, windows->items[i].span.end);
		}
	}
	return whole;
}

static void add_window(window_list *windows, struct window window)
{
	size_t kept = first_nearby(windows);

	for (size_t i = kept; i < windows->count; i++)
		if (!overlap(windows->items[i].span, window.span))
			windows->items[kept++] = windows->items[i];
	windows->count = kept;
	PUSH(windows, window);
}

/* It has to stay, and changes nothing that a condition would read. */
static uint64_t past_landing(const struct code_map *map, uint64_t address)
{
	struct instruction instruction;

	while (code_map_decode(map, address, &instruction) && instruction.is_landing &&
	       !code_map_is_entry(map, instruction.end))
		address = instruction.end;
	return address;
}

bool window_choose(const struct code_map *map, const struct window_rules *rules, uint64_t address,
		   bool is_exact, window_list *windows, uint64_t *anchor)
{
	struct window best = { .cost = -1 };
	struct stretch stretch;

	if (!find_stretch(map, rules, past_landing(map, address), is_exact, &stretch))
		return false;
	if (find_in_existing(&stretch, windows, is_exact, anchor))
		return true;
	for (int first = 0; first <= stretch.last_anchor; first++) {
		const int within = MAX(first, stretch.first_anchor);
		int last = within;

		while (last + 1 < stretch.count &&
		       stretch.bounds[last + 1] - stretch.bounds[first] < COZ_BRANCH_SIZE)
			last++;

		struct window window = { .span = swallow_neighbours(
						 windows,
						 (struct span){ stretch.bounds[first],
								stretch.bounds[last + 1] }) };

		if (!assess(map, rules, !is_exact, &window))
			continue;
		/* Later beats earlier: a thread that is stopped at the point is then still counted.
		 */
		window.cost +=
			first < stretch.own ? REACH + stretch.own - first : first - stretch.own;
		if (best.cost < 0 || window.cost < best.cost) {
			best = window;
			*anchor = stretch.bounds[MIN(MAX(stretch.own, within), last)];
		}
	}
	if (best.cost >= 0)
		add_window(windows, best);
	return best.cost >= 0;
}

bool window_choose_before(const struct code_map *map, const struct window_rules *rules,
			  uint64_t address, window_list *windows, uint64_t *anchor)
{
	struct instruction before;

	return code_map_before(map, address, &before) && !before.is_landing &&
	       (before.flow == FLOW_ON || before.flow == FLOW_BRANCH) &&
	       window_choose(map, rules, before.address, true, windows, anchor);
}

bool window_for_trap(const struct code_map *map, uint64_t address, struct window *window)
{
	struct instruction instruction;

	if (!code_map_decode(map, address, &instruction) ||
	    !(instruction.is_landing || can_move(map, address)))
		return false;
	*window = (struct window){ { address, instruction.end },
				   COZ_PATCH_TRAP,
				   .fakes_call = instruction.flow == FLOW_CALL };
	return true;
}
