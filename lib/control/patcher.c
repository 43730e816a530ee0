#include "lib/control/patcher.h"

#include "lib/arch/native.h"
#include "lib/base/text.h"
#include "lib/symbols/go.h"

#include <sys/param.h>

enum { FIRST_COUNTER = COZ_MAX_MACRO_POINTS, MOST_DEEDS = 256 };

/* How a spot is counted. It stays the same from run to run. */
struct counter {
	uint32_t index, action;
	bool is_action;
};

static bool is_in_go(const struct spot *spot)
{
	return go_kind_at(spot->file->module, spot->address) != NOT_GO;
}

static uint16_t red_zone_of(const struct spot *spot)
{
	return is_in_go(spot) ? COZ_GO_RED_ZONE : COZ_RED_ZONE;
}

static void add_action(struct patcher *patcher, const struct spot *spot, struct counter *counter)
{
	const struct span data = spot->file->layout->data;

	counter->action = patcher->actions_used++;
	patcher->plan->actions[counter->action] = (struct coz_action){
		.counter = counter->index,
		.is_timed = spot->point && spot->point->kind == POINT_LATENCY,
		.first_operation = patcher->operations_used,
		.condition_length = spot->condition.count,
		.key_length = spot->key.count,
		.module = spot->file->number,
		.image = spot->image,
		.data_begin = data.begin,
		.data_end = data.end,
		.tap = spot->tap,
		.red_zone = red_zone_of(spot),
		.is_in_go = is_in_go(spot),
		.place = spot->address,
		.call = spot->call,
	};
	EACH (operation, &spot->condition)
		patcher->plan->operations[patcher->operations_used++] = *operation;
	EACH (operation, &spot->key)
		patcher->plan->operations[patcher->operations_used++] = *operation;
}

static uint64_t hash_operations(const operation_list *operations)
{
	return hash_data(operations->items, operations->count * sizeof *operations->items);
}

/* A read that is plainly of the stack or of the module does not count. */
static bool follows_pointers(const operation_list *operations)
{
	enum coz_operation_code base = COZ_OP_END;
	uint64_t operand = 0;

	EACH (operation, operations) {
		if (operation->code == COZ_OP_REF && base != COZ_OP_MODULE_ADDRESS &&
		    !(base == COZ_OP_REG && operand == COZ_REGISTER_SP))
			return true;
		if (operation->code != COZ_OP_CONST && operation->code != COZ_OP_ADD) {
			base = operation->code;
			operand = operation->operand;
		}
	}
	return false;
}

/* NULL when they have run out. */
static const struct counter *counter_for(struct patcher *patcher, const struct spot *spot)
{
	const size_t operations = spot->condition.count + spot->key.count;
	const bool is_action = operations || spot->tap || spot->point->kind == POINT_LATENCY;
	const uint64_t place = hash_word(
		hash_word(hash_operations(&spot->condition), ~hash_operations(&spot->key)),
		coz_place_make(spot->file->number, spot->address));
	/* A plain count is the same wherever it is made. */
	const uint64_t key = is_action ? hash_word(hash_word(place, spot->image),
						   hash_pair(spot->tap, spot->call)) :
					 0;
	struct counter *counter = table_get(&patcher->counters, KEY(spot->tally), key);

	if (counter || FIRST_COUNTER + patcher->counters_used + 2 > COZ_SPARE_COUNTER ||
	    (is_action && (patcher->actions_used == COZ_MAX_ACTIONS ||
			   patcher->operations_used + operations > COZ_MAX_OPERATIONS)))
		return counter;
	counter = NEW(struct counter);
	counter->index = spot->tap ? COZ_SPARE_COUNTER : FIRST_COUNTER + patcher->counters_used;
	counter->is_action = is_action;
	patcher->counters_used += spot->tap ? 0 : operations ? 2 : 1;
	if (is_action)
		add_action(patcher, spot, counter);
	table_put(&patcher->counters, KEY(spot->tally), key, counter);
	if (spot->tally)
		PUSH(&spot->tally->counters, counter->index);
	if (operations)
		PUSH(&spot->point->failure_counters, counter->index + 1);
	return counter;
}

uint32_t patcher_bytecode_counter(struct patcher *patcher, struct tally *tally)
{
	if (!tally->laneless && FIRST_COUNTER + patcher->counters_used + 2 <= COZ_SPARE_COUNTER) {
		tally->laneless =
			*PUSH(&tally->counters, FIRST_COUNTER + patcher->counters_used) + 1;
		patcher->counters_used += 2;
	}
	return tally->laneless ? tally->laneless - 1 : 0;
}

static void fill_in(struct patcher *patcher, struct coz_patch *patch, const struct code_file *file,
		    const struct window *window, const struct trampoline *trampoline)
{
	const struct code_bytes code = layout_segment(file->map->layout, window->span.begin);

	patch->module = file->number;
	patch->address = window->span.begin;
	patch->farthest = MAX(trampoline->farthest, window->span.end);
	patch->size = window->span.end - window->span.begin;
	patch->form = window->form;
	patch->needs_quiet = window->is_wide;
	patch->fakes_call = window->fakes_call;
	patch->arena_offset = trampoline->arena_offset;
	patch->code_offset = patcher->code_used;
	patch->code_size = trampoline->code.count;
	memcpy(patch->original, code.bytes + (patch->address - code.address), patch->size);
	EACH (fixup, &trampoline->fixups)
		patch->fixups[patch->fixup_count++] = *fixup;
	EACH (byte, &trampoline->code)
		patcher->plan->code[patcher->code_used++] = *byte;
}

static int add_patch(struct patcher *patcher, const struct spot *first, const struct window *window,
		     const struct deed *deeds, size_t count, uint64_t image)
{
	enum { ALIGNMENT = 16 };
	struct coz_plan *plan = patcher->plan;
	const struct code_file *file = first->file;
	struct trampoline trampoline = trampoline_build(
		file->map, window, deeds, count, sizeof(struct coz_arena) + patcher->code_used);
	AUTO_FREE char *name =
		text_format("coz point %s", first->point ? first->point->name : "for a wait");

	if (plan->patch_count == COZ_MAX_PATCHES || trampoline.fixups.count > COZ_MAX_FIXUPS ||
	    patcher->code_used + trampoline.code.count > COZ_MAX_CODE) {
		trampoline_clear(&trampoline);
		return NO_PATCH;
	}
	fill_in(patcher, &plan->patches[plan->patch_count], file, window, &trampoline);
	plan->patches[plan->patch_count].only_image = image;
	plan->patches[plan->patch_count].is_for_load = first->is_in_load;
	patcher->code_used = roundup(patcher->code_used, ALIGNMENT);
	PUSH(&patcher->patches,
	     (struct planned_patch){ name_of(name), trampoline, window->is_plain });
	return (int)plan->patch_count++;
}

/* The spots all have their anchors in the window. */
static int plan_window(struct patcher *patcher, const struct window *window,
		       struct spot *const *spots, size_t count, uint64_t image)
{
	const coz_place place = coz_place_make(spots[0]->file->number, window->span.begin);
	uint64_t content = hash_word(hash_pair(window->span.end, window->form), image);
	struct deed deeds[MOST_DEEDS];

	if (count > MOST_DEEDS)
		return NO_PATCH;
	for (size_t i = 0; i < count; i++) {
		const struct counter *counter = counter_for(patcher, spots[i]);

		deeds[i] = (struct deed){ spots[i]->anchor,
					  counter->is_action,
					  counter->is_action ? counter->action : counter->index,
					  spots[i]->follows,
					  spots[i]->file->is_bare,
					  red_zone_of(spots[i]),
					  is_in_go(spots[i]) };
		content = hash_word(hash_word(content, 2 * spots[i]->anchor + spots[i]->follows),
				    hash_pair(counter->index, counter->action));
	}

	const struct coz_patch *known = table_get(&patcher->patch_by_content, place, content);
	const int index = known ? (int)(known - patcher->plan->patches) :
				  add_patch(patcher, spots[0], window, deeds, count, image);

	if (index == NO_PATCH)
		return index;
	if (!known)
		table_put(&patcher->patch_by_content, place, content,
			  &patcher->plan->patches[index]);
	for (size_t i = 0; i < count; i++) {
		patcher->plan->patches[index].follows_pointers |=
			follows_pointers(&spots[i]->condition) || follows_pointers(&spots[i]->key);
		patcher->patches.items[index].stays_at_prompt |= spots[i]->tap != COZ_TAP_NONE;
	}
	patcher->plan->patches[index].enabled = true;
	return index;
}

static int compare_by_address(const void *a, const void *b)
{
	return ORDER((*(struct spot *const *)a)->address, (*(struct spot *const *)b)->address);
}

/* Where two spots meet, the order of their addresses is kept. */
static int compare_by_anchor(const void *a, const void *b)
{
	const struct spot *first = *(struct spot *const *)a, *second = *(struct spot *const *)b;

	return ORDER(first->anchor, second->anchor)   ?:
		       compare_by_address(a, b)	      ?:
		       ORDER(second->tap, first->tap) ?:
							ORDER(first->counter, second->counter);
}

static address_list occupied_in(const struct patcher *patcher, const struct code_file *file)
{
	address_list occupied = { 0 };

	EACH (place, &patcher->occupied)
		if (coz_place_module(*place) == file->number)
			PUSH(&occupied, coz_place_address(*place));
	SORT(&occupied, compare_addresses);
	return occupied;
}

/* A system call cannot be moved, so its first tap follows the instruction before. So may a count,
 * if that is the only way there. */
static bool choose_window(const struct patcher *patcher, const address_list *occupied,
			  struct spot *spot, window_list *windows)
{
	const struct code_file *file = spot->file;
	const struct mapped_function *function = code_map_function(file->map, spot->address);
	const struct window_rules rules = { occupied->items,
					    occupied->count,
					    patcher->plan->debugged ? file->module : NULL,
					    module_is_go(file->module) ? file->module : NULL,
					    patcher->has_run,
					    .trusts_gaps = spot->tap };
	const bool may_follow =
		spot->tap ?
			spot->address == spot->call :
			function && !function->is_opaque &&
				!code_map_is_entry(file->map, spot->address) &&
				!native_forbids_stop(layout_segment(file->layout, spot->address),
						     spot->address);

	if (spot->address != spot->call &&
	    window_choose(file->map, &rules, spot->address, spot_evaluates(spot), windows,
			  &spot->anchor))
		return true;
	spot->follows = may_follow && window_choose_before(file->map, &rules, spot->address,
							   windows, &spot->anchor);
	if (!spot->follows)
		spot->anchor = spot->address;
	return spot->follows;
}

bool patcher_has_window(const struct patcher *patcher, const struct spot *spot)
{
	AUTO_FREE address_list occupied = occupied_in(patcher, spot->file);
	AUTO_FREE window_list windows = { 0 };
	struct spot copy = *spot;

	return choose_window(patcher, &occupied, &copy, &windows);
}

static window_list choose_windows(struct patcher *patcher, spot_list *spots,
				  const struct code_file *file)
{
	AUTO_FREE address_list occupied = occupied_in(patcher, file);
	window_list windows = { 0 };

	SORT(spots, compare_by_address);
	EACH (spot, spots)
		choose_window(patcher, &occupied, *spot, &windows);
	SORT(&windows, compare_addresses);
	return windows;
}

void patcher_plan(struct patcher *patcher, spot_list *spots, bool may_patch)
{
	size_t kept = 0, next = 0;

	EACH (each, spots) {
		const struct counter *counter = code_map_around((*each)->file, (*each)->address) ?
							counter_for(patcher, *each) :
							NULL;

		(*each)->is_planned = true;
		(*each)->patch = NO_PATCH;
		(*each)->anchor = (*each)->address;
		(*each)->counter = counter ? counter->index : 0;
		if (counter)
			spots->items[kept++] = *each;
	}
	spots->count = kept;
	if (kept == 0 || !may_patch)
		return;

	AUTO_FREE window_list windows = choose_windows(patcher, spots, spots->items[0]->file);

	/* This also takes in a spot that found no window, but lies in a later one. */
	SORT(spots, compare_by_anchor);
	EACH (window, &windows) {
		while (next < kept && spots->items[next]->anchor < window->span.begin)
			next++;

		const size_t first = next;

		for (; next < kept && spots->items[next]->anchor < window->span.end; next++)
			if (window->form == COZ_PATCH_CALL && spot_evaluates(spots->items[next]))
				*window = (struct window){ window->span, COZ_PATCH_JUMP,
							   .fakes_call = true };

		const int patch =
			plan_window(patcher, window, spots->items + first, next - first, 0);

		for (size_t i = first; i < next; i++)
			spots->items[i]->patch = patch;
	}
	patcher->plan->patch_generation++;
}

void patcher_plan_traps(struct patcher *patcher, spot_list *spots, uint64_t image)
{
	size_t left = 0;

	SORT(spots, compare_by_anchor);
	for (size_t first = 0, next; first < spots->count; first = next) {
		const struct spot *spot = spots->items[first];
		struct window window;
		int patch = NO_PATCH;

		for (next = first;
		     next < spots->count && spots->items[next]->anchor == spot->anchor;)
			next++;
		if (window_for_trap(spot->file->map, spot->anchor, &window))
			patch = plan_window(patcher, &window, spots->items + first, next - first,
					    image);
		for (size_t i = first; i < next && patch == NO_PATCH; i++)
			spots->items[left++] = spots->items[i];
	}
	spots->count = left;
	patcher->plan->patch_generation++;
}

void patcher_occupy_exits(struct patcher *patcher)
{
	for (size_t i = 0; i < patcher->patches.count; i++) {
		const struct coz_patch *patch = &patcher->plan->patches[i];

		PUSH(&patcher->occupied,
		     coz_place_make(patch->module, patch->address + patch->size));
	}
}

void patcher_disable_all(struct patcher *patcher)
{
	bool has_changed = false;

	for (uint32_t i = 0; i < patcher->plan->patch_count; i++)
		has_changed |= atomic_exchange(&patcher->plan->patches[i].enabled, false);
	patcher->plan->patch_generation += has_changed;
}

void patcher_clear(struct patcher *patcher)
{
	EACH (patch, &patcher->patches)
		trampoline_clear(&patch->trampoline);
	CLEAR(&patcher->patches);
	CLEAR(&patcher->occupied);
	table_clear(&patcher->counters, free);
	table_clear(&patcher->patch_by_content, NULL);
}
