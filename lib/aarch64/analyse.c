/* What instructions do, and where they may lead. */
#include "lib/arch/native.h"

#include "lib/aarch64/decode.h"

#define VECTOR_BIT (UINT64_C(1) << 32)
#define PACM 0xd50324ffU

/* Where an instruction names its registers. */
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

/* The last number is the zero register, or the stack pointer. */
static uint64_t register_bit(uint32_t word, int place)
{
	return a64_field(word, place, 5) == A64_SP ? 0 : UINT64_C(1) << a64_field(word, place, 5);
}

static bool has_bit(uint32_t word, int bit)
{
	return word >> bit & 1;
}

static struct effects effects_on_memory(uint32_t word)
{
	enum { ORDERED, LITERAL, PAIR, SINGLE };
	const uint32_t group = a64_field(word, 28, 2);
	const bool is_vector = has_bit(word, 26), is_literal = a64_loads_literal(word);
	const bool has_options = group == SINGLE && !has_bit(word, 24);
	const bool is_swap = (has_options && has_bit(word, 21) && a64_field(word, 10, 2) == 0) ||
			     (word & 0x3fa00000) == 0x08a00000;
	const bool is_acquiring_load = (word & 0x3ffffc00) == 0x38bfc000;
	const bool is_load = is_literal || is_acquiring_load || has_bit(word, 22) ||
			     (group % 2 && !is_vector && has_bit(word, 23));
	const bool moves_base = has_options ? !has_bit(word, 21) && has_bit(word, 10) :
					      (group == PAIR || (group == ORDERED && is_vector)) &&
						      has_bit(word, 23);
	const uint64_t data =
		is_vector ? VECTOR_BIT :
			    register_bit(word, RD) | (group == PAIR ? register_bit(word, RA) : 0);
	const uint64_t base = is_literal ? 0 : register_bit(word, RN);

	return (struct effects){
		base | (has_options && has_bit(word, 21) ? register_bit(word, RM) : 0) |
			(is_load ? 0 : data),
		(is_load ? data : 0) | (moves_base ? base : 0),
		.loads = is_load || is_swap,
		.stores = !is_load || (is_swap && !is_acquiring_load),
		.moves_stack = moves_base && a64_field(word, RN, 5) == A64_SP,
	};
}

static struct effects effects_with_number(uint32_t word)
{
	enum { ADD = 2, LOGIC = 4, MOVE, BIT_FIELD };
	const uint32_t group = a64_field(word, 23, 3), variant = a64_field(word, 29, 2);
	const bool keeps_some =
		(group == MOVE && variant == 3) || (group == BIT_FIELD && variant == 1);

	return (struct effects){
		(group < ADD || group == MOVE ? 0 : register_bit(word, RN)) |
			(keeps_some ? register_bit(word, RD) : 0),
		register_bit(word, RD),
		.moves_stack =
			a64_field(word, RD, 5) == A64_SP &&
			((group == ADD && variant % 2 == 0) || (group == LOGIC && variant != 3)),
	};
}

static struct effects effects_with_registers(uint32_t word)
{
	const bool only_compares = (word & 0x1fe00000) == 0x1a400000;
	const bool has_third = (word & 0x1f000000) == 0x1b000000;

	return (struct effects){
		register_bit(word, RN) | register_bit(word, RM) |
			(has_third ? register_bit(word, RA) : 0),
		only_compares ? 0 : register_bit(word, RD),
		.moves_stack = (word & 0x3f20001f) == 0x0b20001f,
	};
}

struct effects native_effects(struct code_bytes code, uint64_t address)
{
	const uint32_t word = a64_word(code, address);

	if ((word & 0x0a000000) == 0x08000000)
		return effects_on_memory(word);
	if ((word & 0x1c000000) == 0x10000000)
		return effects_with_number(word);
	if ((word & 0x0e000000) == 0x0a000000)
		return effects_with_registers(word);
	/* Branches and the system's instructions, of which yield, wfe and isb pause. */
	if ((word & 0x1c000000) == 0x14000000)
		return (struct effects){ a64_tests_register(word) ? register_bit(word, RD) : 0,
					 .pauses = word == 0xd503203f || word == 0xd503205f ||
						   word == 0xd5033fdf };
	/* The rest work on vectors. Those of SVE may reach memory, or add to the stack pointer. */
	return (struct effects){ VECTOR_BIT, VECTOR_BIT, .loads = (word & 0x9e000000) == 0x84000000,
				 .moves_stack = (word & 0xffa0f81f) == 0x0420501f };
}

enum exclusive { NOT_EXCLUSIVE, EXCLUSIVE_STORE, EXCLUSIVE_LOAD };

static enum exclusive exclusive_kind(uint32_t word)
{
	const bool is_casp = has_bit(word, 21) && !has_bit(word, 31);

	return (word & 0x3f800000) != 0x08000000 || is_casp ? NOT_EXCLUSIVE :
	       has_bit(word, 22)			    ? EXCLUSIVE_LOAD :
							      EXCLUSIVE_STORE;
}

/* The nearest in that direction, as far as the code runs straight. */
static enum exclusive find_exclusive(struct code_bytes code, uint64_t address, int64_t step)
{
	enum { LONGEST_SEQUENCE = 16 };
	struct instruction instruction;

	for (int i = 0; i < LONGEST_SEQUENCE; i++) {
		address += step;
		if (!architecture_native()->decode(code, address, &instruction) ||
		    (instruction.flow != FLOW_ON && instruction.flow != FLOW_BRANCH))
			break;
		if (exclusive_kind(a64_word(code, address)))
			return exclusive_kind(a64_word(code, address));
	}
	return NOT_EXCLUSIVE;
}

/* Counting there would make the store fail each time, and the loop around it never end. */
static bool is_in_exclusive_pair(struct code_bytes code, uint64_t address)
{
	return exclusive_kind(a64_word(code, address)) ||
	       find_exclusive(code, address, -A64_SIZE) == EXCLUSIVE_LOAD ||
	       find_exclusive(code, address, A64_SIZE) == EXCLUSIVE_STORE;
}

/* movprfx and pacm, which change the instruction after them. */
static bool is_prefix(uint32_t word)
{
	return (word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000 ||
	       word == PACM;
}

/* The three steps of a copy or a fill, and the signing that takes in its own address. */
static bool depends_on_its_place(uint32_t word)
{
	return (word & 0x3b200c00) == 0x19000400 || (word & 0xfffffbff) == 0xdac1a3fe ||
	       (word & 0xffc0001f) == 0xf380001f;
}

bool native_can_move(struct code_bytes code, uint64_t address)
{
	const uint32_t word = a64_word(code, address);
	struct instruction instruction;

	if (!architecture_native()->decode(code, address, &instruction) || instruction.is_landing ||
	    instruction.flow == FLOW_KERNEL || is_prefix(word) ||
	    is_prefix(a64_word(code, address - A64_SIZE)) || depends_on_its_place(word) ||
	    is_in_exclusive_pair(code, address))
		return false;
	/* Its own register has to hold the address first, so that must be a general one. */
	if (a64_loads_literal(word))
		return !has_bit(word, 26) && word >> 30 != 3 && register_bit(word, RD);
	if (instruction.flow == FLOW_CALL && !a64_is_direct(word))
		return (word & 0xfffffc1f) == 0xd63f0000 && a64_field(word, RN, 5) != A64_LINK;
	return instruction.flow != FLOW_END || word >> 24 == 0xd6;
}

bool native_may_fault_in_go(struct code_bytes code, uint64_t address)
{
	enum { GOROUTINE = 28 };
	const struct effects effects = native_effects(code, address);
	const uint32_t word = a64_word(code, address), base = a64_field(word, RN, 5);

	return (effects.loads || effects.stores) && !a64_loads_literal(word) && base != A64_SP &&
	       base != GOROUTINE;
}

bool native_sets_call_number(struct code_bytes code, uint64_t address, long *number)
{
	enum { CALL_NUMBER = 8 };
	const uint32_t word = a64_word(code, address);

	if ((word & 0x7fe0001f) == (0x52800000 | CALL_NUMBER)) /* movz */
		*number = a64_field(word, 5, 16);
	return native_effects(code, address).written >> CALL_NUMBER & 1;
}

bool native_can_begin_patch(uint64_t address)
{
	return address % A64_SIZE == 0;
}

const char *native_forbids_stop(struct code_bytes code, uint64_t address)
{
	return is_in_exclusive_pair(code, address) ?
		       "it lies between an exclusive load and its store" :
		       NULL;
}

void native_sweep_sources(struct code_map *map, struct span code, struct span region)
{
	const struct architecture *architecture = architecture_native();
	const struct code_bytes segment = layout_segment(map->layout, code.begin);
	struct instruction instruction;

	for (uint64_t at = code.begin / A64_SIZE * A64_SIZE; at < code.end; at += A64_SIZE)
		if (architecture->decode(segment, at, &instruction) &&
		    (instruction.target || instruction.reference) &&
		    span_holds(region, instruction.target ?: instruction.reference))
			code_map_sweep(map, at, at + 1);
}
