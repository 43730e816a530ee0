#include "lib/arch/code_map.h"

#include "lib/arch/native.h"
#include "lib/base/text.h"

#include <sys/param.h>

/* Past this many places it is quicker to study everything. */
enum { MOST_STUDIES = 8 };
/* More than a window looks around a function, and more than a short jump goes. */
enum { MARGIN = 512, SHORT_JUMP = 160 };

static bool get_bit(const struct code_map *map, const uint8_t *bits, uint64_t address)
{
	const uint64_t at = address - map->span.begin;

	return at < map->span.end - map->span.begin && bits[at / 8] >> at % 8 & 1;
}

static void set_bit(const struct code_map *map, uint8_t *bits, uint64_t address)
{
	const uint64_t at = address - map->span.begin;

	if (at < map->span.end - map->span.begin)
		bits[at / 8] |= 1 << at % 8;
}

bool code_map_starts_at(const struct code_map *map, uint64_t address)
{
	return get_bit(map, map->starts, address);
}

bool code_map_is_sound(const struct code_map *map, uint64_t address)
{
	const struct code_piece *piece = FIND_HOLDER(&map->pieces, address);

	return piece && piece->is_sound;
}

static bool is_in_go_function(const struct code_map *map, uint64_t address)
{
	return span_holds(map->layout->go_code, address) && code_map_function(map, address);
}

bool code_map_is_entry(const struct code_map *map, uint64_t address)
{
	bool is_studied = map->is_whole ||
			  (is_in_go_function(map, address) && code_map_is_sound(map, address));

	EACH (span, &map->studied)
		is_studied |= address >= span->begin && address < span->end;
	return !is_studied || get_bit(map, map->entries, address);
}

const struct mapped_function *code_map_function(const struct code_map *map, uint64_t address)
{
	return FIND_HOLDER(&map->functions, address);
}

bool code_map_decode(const struct code_map *map, uint64_t address, struct instruction *instruction)
{
	return architecture_native()->decode(layout_segment(map->layout, address), address,
					     instruction);
}

bool code_map_before(const struct code_map *map, uint64_t address, struct instruction *instruction)
{
	for (uint64_t at = address - 1; address - at <= LONGEST_INSTRUCTION; at--)
		if (code_map_starts_at(map, at))
			return code_map_decode(map, at, instruction) && instruction->end == address;
	return false;
}

static bool grows_stack(const struct code_map *map, struct module *module, uint64_t address)
{
	enum { MOST_SAVES = 32 };
	struct instruction instruction = { .end = address };

	for (int i = 0; i < MOST_SAVES && instruction.flow == FLOW_ON; i++)
		if (!code_map_decode(map, instruction.end, &instruction))
			return false;

	const struct symbol *callee =
		instruction.flow == FLOW_CALL ? module_symbol_at(module, instruction.target) : NULL;

	return callee && starts_with(callee->raw_name, "runtime.morestack");
}

uint64_t code_map_past_stack_check(const struct code_map *map, struct module *module,
				   uint64_t address)
{
	enum { LONGEST_CHECK = 8 };

	if (!is_in_go_function(map, address))
		return address;

	struct instruction instruction = { .end = code_map_function(map, address)->span.begin };

	for (int i = 0; i < LONGEST_CHECK && code_map_decode(map, instruction.end, &instruction);
	     i++) {
		if (instruction.flow == FLOW_BRANCH && grows_stack(map, module, instruction.target))
			address = MAX(address, instruction.end);
		else if (instruction.flow != FLOW_ON)
			break;
	}
	return address;
}

struct sweep {
	bool ran_off; /* the last instruction that counts does not lead on to the next */
	bool jumps_indirectly, takes_own_label;
};

static void note_instruction(struct code_map *map, const struct instruction *instruction,
			     struct span function, struct sweep *sweep)
{
	const enum flow flow = instruction->flow;
	const uint64_t target = instruction->target, reference = instruction->reference;

	set_bit(map, map->starts, instruction->address);
	if (sweep->ran_off && instruction->is_padding)
		return;
	if (sweep->ran_off)
		set_bit(map, map->entries, instruction->address);
	sweep->ran_off = flow == FLOW_JUMP || flow == FLOW_END;
	sweep->jumps_indirectly |= flow == FLOW_JUMP && !target && !reference;
	sweep->takes_own_label |= instruction->hides_targets;
	if (flow == FLOW_CALL || flow == FLOW_KERNEL)
		set_bit(map, map->entries, instruction->end);
	if (target)
		set_bit(map, map->entries, target);
	if (target && (flow == FLOW_CALL || flow == FLOW_JUMP))
		PUSH(&map->transfers, (struct transfer){ instruction->address, target });
	if (instruction->constant && !map->layout->is_relocatable)
		set_bit(map, map->entries, instruction->constant);
	if (reference && instruction->only_points) {
		set_bit(map, map->entries, reference);
		sweep->takes_own_label |= reference > function.begin && reference < function.end;
		PUSH(&map->tables, reference);
	}
}

/* Returns whether all ways into the code are known. */
static bool sweep_span(struct code_map *map, struct code_piece *piece)
{
	const struct span span = piece->span;
	const struct code_bytes code = layout_segment(map->layout, span.begin);
	const struct architecture *architecture = architecture_native();
	struct sweep sweep = { .ran_off = true };
	struct instruction instruction;
	bool is_sound = true;
	uint64_t at = span.begin;

	while (at < span.end) {
		if (architecture->decode(code, at, &instruction)) {
			note_instruction(map, &instruction, span, &sweep);
			at = instruction.end;
		} else {
			is_sound = false;
			at++;
		}
	}
	piece->is_sound = is_sound && at == span.end;
	/* A jump to a label plus some amount could go anywhere, and Go's jump tables are not read.
	 */
	return piece->is_sound &&
	       !(sweep.jumps_indirectly &&
		 (sweep.takes_own_label || span_holds(map->layout->go_code, span.begin)));
}

static void sweep_piece(struct code_map *map, struct code_piece *piece)
{
	if (piece->is_swept)
		return;
	piece->is_swept = true;

	const bool is_understood = sweep_span(map, piece);

	if (piece->is_function)
		map->functions.items[COUNT_UP_TO(&map->functions, piece->span.begin) - 1]
			.is_opaque = !is_understood;
}

void code_map_sweep(struct code_map *map, uint64_t begin, uint64_t end)
{
	for (size_t i = MAX(COUNT_UP_TO(&map->pieces, begin), 1) - 1;
	     i < map->pieces.count && map->pieces.items[i].span.begin < end; i++)
		if (map->pieces.items[i].span.end > begin)
			sweep_piece(map, &map->pieces.items[i]);
}

/* A function may be split into hot and cold parts, but not into more than this. */
enum { MOST_PARTS = 4 };

static bool add_part(const struct mapped_function *parts[static MOST_PARTS],
		     const struct mapped_function *function)
{
	for (int i = 0; i < MOST_PARTS; i++) {
		if (!parts[i] || parts[i] == function) {
			parts[i] = function;
			return true;
		}
	}
	return false;
}

/* Position-independent jump tables hold 32-bit distances from their own start.
 * Nothing marks their end, so this reads on until the data can no longer be one. */
static void read_table(struct code_map *map, uint64_t table)
{
	const struct code_bytes data = layout_segment(map->layout, table);
	const struct mapped_function *parts[MOST_PARTS] = { 0 };

	for (uint64_t at = table - data.address; data.size >= 4 && at <= data.size - 4; at += 4) {
		int32_t distance;

		memcpy(&distance, data.bytes + at, sizeof distance);

		const uint64_t target = table + distance;
		/* A case that cannot happen may point just past its function. */
		const struct mapped_function *before = code_map_function(map, target - 1);

		code_map_sweep(map, target, target + 1);
		if (!code_map_starts_at(map, target) && !(before && before->span.end == target))
			return;
		if (before && target < before->span.end && !add_part(parts, before))
			return;
		set_bit(map, map->entries, target);
	}
}

/* Covers absolute jump tables, labels as values, and relocations that make them. */
static void read_pointers(struct code_map *map, struct code_bytes data)
{
	for (uint64_t at = -data.address % 8; at + 8 <= data.size; at += 8) {
		uint64_t word;

		memcpy(&word, data.bytes + at, sizeof word);
		if (code_map_starts_at(map, word))
			set_bit(map, map->entries, word);
	}
}

bool code_map_table_leads_into(const struct code_map *map, uint64_t table, struct span region)
{
	const struct code_bytes data = layout_segment(map->layout, table);

	for (uint64_t at = table - data.address; data.size >= 4 && at <= data.size - 4; at += 4) {
		int32_t distance;

		memcpy(&distance, data.bytes + at, sizeof distance);
		if (span_holds(region, table + distance))
			return true;
		if (!span_holds((struct span){ map->span.begin, map->span.end + 1 },
				table + distance))
			break;
	}
	return false;
}

/* Reading a table can sweep more code, but none that leads into the region. */
static void read_data(struct code_map *map, struct span region)
{
	const size_t count = map->tables.count;

	SORT(&map->tables, compare_addresses);
	for (size_t i = 0; i < count; i++)
		if ((i == 0 || map->tables.items[i - 1] != map->tables.items[i]) &&
		    code_map_table_leads_into(map, map->tables.items[i], region))
			read_table(map, map->tables.items[i]);
	EACH (segment, &map->layout->segments)
		read_pointers(map, *segment);
}

void code_map_study_all(struct code_map *map)
{
	if (map->is_whole)
		return;
	map->is_whole = true;
	code_map_sweep(map, map->span.begin, map->span.end);
	read_data(map, map->span);
}

void code_map_study(struct code_map *map, uint64_t address)
{
	const struct mapped_function *function = code_map_function(map, address);
	const struct span around = function ? function->span : (struct span){ address, address };
	const struct span region = { around.begin - MIN(around.begin, MARGIN),
				     around.end + MARGIN };

	if (is_in_go_function(map, address)) {
		code_map_sweep(map, address, address + 1);
		return;
	}
	EACH (span, &map->studied)
		if (span->begin == region.begin && span->end == region.end)
			return;
	if (map->is_whole || map->studied.count == MOST_STUDIES) {
		code_map_study_all(map);
		return;
	}
	PUSH(&map->studied, region);
	code_map_sweep(map, region.begin - MIN(region.begin, SHORT_JUMP), region.end + SHORT_JUMP);
	EACH (code, &map->layout->code)
		native_sweep_sources(map, *code, region);
	read_data(map, region);
}

static void cut_into_pieces(struct code_map *map, struct span segment)
{
	uint64_t done = segment.begin;

	EACH (span, &map->layout->functions) {
		if (span->begin < segment.begin || span->end > segment.end)
			continue;
		set_bit(map, map->entries, span->begin);
		if (span->begin < done)
			continue;
		if (span->begin > done)
			PUSH(&map->pieces, { .span = { done, span->begin } });
		PUSH(&map->pieces, { *span, .is_function = true });
		PUSH(&map->functions, { *span, .is_opaque = true });
		done = span->end;
	}
	if (segment.end > done)
		PUSH(&map->pieces, { .span = { done, segment.end } });
}

struct code_map *code_map_create(const struct layout *layout)
{
	struct code_map *map = NEW(struct code_map);

	map->layout = layout;
	EACH (code, &layout->code) {
		map->span.begin = code == layout->code.items ? code->begin : map->span.begin;
		map->span.end = code->end;
	}
	map->starts = allocate((map->span.end - map->span.begin) / 8 + 1, 1);
	map->entries = allocate((map->span.end - map->span.begin) / 8 + 1, 1);
	EACH (code, &layout->code)
		cut_into_pieces(map, *code);
	EACH (pad, &layout->landing_pads)
		set_bit(map, map->entries, *pad);
	return map;
}

void code_map_free(struct code_map *map)
{
	if (!map)
		return;
	CLEAR(&map->functions);
	CLEAR(&map->pieces);
	CLEAR(&map->studied);
	CLEAR(&map->tables);
	CLEAR(&map->transfers);
	free(map->starts);
	free(map->entries);
	free(map);
}
