#include "lib/x86_64/code_map.h"

typedef VECTOR(uint64_t) address_list;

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

bool code_map_is_entry(const struct code_map *map, uint64_t address)
{
	return get_bit(map, map->entries, address);
}

const struct mapped_function *code_map_function(const struct code_map *map, uint64_t address)
{
	const size_t count = COUNT_UP_TO(&map->functions, address);

	return count && address < map->functions.items[count - 1].span.end ?
		       &map->functions.items[count - 1] :
		       NULL;
}

bool code_map_decode(const struct code_map *map, uint64_t address, struct instruction *instruction)
{
	return instruction_decode(layout_segment(map->layout, address), address, instruction);
}

bool instruction_is_padding(const struct instruction *instruction)
{
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
	       instruction->decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
}

struct sweep {
	bool ran_off; /* the last instruction that counts does not lead on to the next */
	bool jumps_indirectly, takes_own_label;
};

static void note_instruction(struct code_map *map, const struct instruction *instruction,
			     struct span function, struct sweep *sweep, address_list *tables)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const enum flow flow = instruction_flow(instruction);
	const uint64_t target = instruction_target(instruction);
	const uint64_t reference = instruction_reference(instruction);

	set_bit(map, map->starts, instruction->address);
	if (sweep->ran_off && instruction_is_padding(instruction))
		return;
	if (sweep->ran_off)
		set_bit(map, map->entries, instruction->address);
	sweep->ran_off = flow == FLOW_JUMP || flow == FLOW_END;
	sweep->jumps_indirectly |= flow == FLOW_JUMP && !target && !reference;
	if (flow == FLOW_CALL || flow == FLOW_KERNEL)
		set_bit(map, map->entries, instruction_end(instruction));
	if (target)
		set_bit(map, map->entries, target);
	else if (!map->layout->is_relocatable && decoded->raw.imm[0].size >= 32)
		set_bit(map, map->entries, decoded->raw.imm[0].value.u);
	if (reference && decoded->mnemonic == ZYDIS_MNEMONIC_LEA) {
		set_bit(map, map->entries, reference);
		sweep->takes_own_label |= reference > function.begin && reference < function.end;
		PUSH(tables, reference);
	}
}

/* Returns whether all ways into the code are known. */
static bool sweep_span(struct code_map *map, struct span span, address_list *tables)
{
	const struct code_bytes code = layout_segment(map->layout, span.begin);
	struct sweep sweep = { .ran_off = true };
	struct instruction instruction;
	bool is_sound = true;
	uint64_t at = span.begin;

	while (at < span.end) {
		if (instruction_skim(code, at, &instruction)) {
			note_instruction(map, &instruction, span, &sweep, tables);
			at = instruction_end(&instruction);
		} else {
			is_sound = false;
			at++;
		}
	}
	/* A jump to a label plus some amount could go anywhere. */
	return is_sound && at == span.end && !(sweep.jumps_indirectly && sweep.takes_own_label);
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

static void sweep_segment(struct code_map *map, struct span segment, address_list *tables)
{
	uint64_t done = segment.begin;

	EACH (span, &map->layout->functions) {
		if (span->begin < segment.begin || span->end > segment.end)
			continue;
		set_bit(map, map->entries, span->begin);
		if (span->begin < done)
			continue;
		sweep_span(map, (struct span){ done, span->begin }, tables);
		PUSH(&map->functions,
		     (struct mapped_function){ *span, !sweep_span(map, *span, tables) });
		done = span->end;
	}
	sweep_span(map, (struct span){ done, segment.end }, tables);
}

struct code_map *code_map_create(const struct layout *layout)
{
	struct code_map *map = NEW(struct code_map);
	AUTO_FREE address_list tables = { 0 };

	map->layout = layout;
	EACH (code, &layout->code) {
		map->span.begin = code == layout->code.items ? code->begin : map->span.begin;
		map->span.end = code->end;
	}
	map->starts = allocate((map->span.end - map->span.begin) / 8 + 1, 1);
	map->entries = allocate((map->span.end - map->span.begin) / 8 + 1, 1);
	EACH (code, &layout->code)
		sweep_segment(map, *code, &tables);
	SORT(&tables, compare_addresses);
	EACH (table, &tables)
		if (table == tables.items || table[-1] != *table)
			read_table(map, *table);
	EACH (segment, &layout->segments)
		read_pointers(map, *segment);
	EACH (pad, &layout->landing_pads)
		set_bit(map, map->entries, *pad);
	return map;
}

void code_map_free(struct code_map *map)
{
	if (!map)
		return;
	CLEAR(&map->functions);
	free(map->starts);
	free(map->entries);
	free(map);
}
