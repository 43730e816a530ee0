#include "runtime/jvm/bytecode.h"

#include <stdlib.h>

enum {
	IINC = 0x84,
	IFEQ = 0x99,
	GOTO = 0xa7,
	JSR = 0xa8,
	RET = 0xa9,
	TABLESWITCH = 0xaa,
	LOOKUPSWITCH = 0xab,
	RETURN = 0xb1,
	ATHROW = 0xbf,
	WIDE = 0xc4,
	IFNULL = 0xc6,
	IFNONNULL = 0xc7,
	GOTO_W = 0xc8,
	JSR_W = 0xc9,
};

/* By opcode, 32 to a row. */
static const char sizes[] = "11111111111111112323322222111111"
			    "11111111111111111111112222211111"
			    "11111111111111111111111111111111"
			    "11111111111111111111111111111111"
			    "11113111111111111111111113333333"
			    "33333333320011111133333335532311"
			    "3311043355";

static int32_t signed_at(struct input code, uint32_t at, uint32_t size)
{
	input_take(&code, at);

	const uint32_t value = input_number(&code, (int)size);

	return size == 2 ? (int16_t)value : (int32_t)value;
}

static struct bytecode switch_at(struct input code, uint32_t pc)
{
	const bool is_table = code.at[pc] == TABLESWITCH;
	const uint32_t first = (pc + 4) / 4 * 4, stride = is_table ? 4 : 8;
	const int64_t second = signed_at(code, first + 4, 4);
	const int64_t cases = is_table ? signed_at(code, first + 8, 4) - second + 1 : second;

	if (cases < 0 || cases > LARGEST_METHOD)
		return (struct bytecode){ 0 };
	return (struct bytecode){ .size = first + (is_table ? 12 : 8) + cases * stride - pc,
				  .jumps = cases + 1,
				  .jump_size = 4,
				  .first_jump = first,
				  .table = first + 12,
				  .stride = stride };
}

static struct bytecode plain_at(struct input code, uint32_t pc)
{
	const uint8_t opcode = code.at[pc];
	const uint8_t widened = opcode == WIDE && pc + 1 < input_left(&code) ? code.at[pc + 1] : 0;
	const bool is_far = opcode == GOTO_W || opcode == JSR_W;

	return (struct bytecode){
		.size = opcode == WIDE ? (widened == IINC ? 6 : 4) : sizes[opcode] - '0',
		.goes_on = opcode != GOTO && opcode != GOTO_W && opcode != ATHROW &&
			   widened != RET && !(opcode >= RET && opcode <= RETURN),
		.jumps = is_far || (opcode >= IFEQ && opcode <= JSR) || opcode == IFNULL ||
			 opcode == IFNONNULL,
		.jump_size = is_far ? 4 : 2,
		.first_jump = pc + 1,
	};
}

struct bytecode bytecode_at(struct input code, uint32_t pc)
{
	if (pc >= input_left(&code) || code.at[pc] > JSR_W)
		return (struct bytecode){ 0 };

	const struct bytecode instruction =
		code.at[pc] == TABLESWITCH || code.at[pc] == LOOKUPSWITCH ? switch_at(code, pc) :
									    plain_at(code, pc);

	return instruction.size <= input_left(&code) - pc ? instruction : (struct bytecode){ 0 };
}

uint32_t bytecode_jump_at(const struct bytecode *instruction, uint32_t index)
{
	return index ? instruction->table + (index - 1) * instruction->stride :
		       instruction->first_jump;
}

int64_t bytecode_target(struct input code, uint32_t pc, const struct bytecode *instruction,
			uint32_t index)
{
	return (int64_t)pc +
	       signed_at(code, bytecode_jump_at(instruction, index), instruction->jump_size);
}

static bool computes(uint8_t opcode)
{
	enum {
		IALOAD = 0x2e,
		SALOAD = 0x35,
		IASTORE = 0x4f,
		SASTORE = 0x56,
		IADD = 0x60,
		LXOR = 0x83
	};

	return (opcode >= IALOAD && opcode <= SALOAD) || (opcode >= IASTORE && opcode <= SASTORE) ||
	       (opcode >= IADD && opcode <= LXOR);
}

/* A loop that only calls still counts its turns, and may pick an argument. */
static bool loop_computes(struct input code, uint32_t head, uint32_t end)
{
	enum { MOST_FOR_CALLING = 3 };
	struct bytecode instruction;
	int count = 0;

	for (uint32_t pc = head; pc < end && (instruction = bytecode_at(code, pc)).size;
	     pc += instruction.size)
		count += computes(code.at[pc]);
	return count > MOST_FOR_CALLING;
}

enum loops bytecode_loops(struct input code)
{
	struct bytecode instruction;
	int64_t last_head = -1;

	for (uint32_t pc = 0; (instruction = bytecode_at(code, pc)).size; pc += instruction.size) {
		for (uint32_t i = 0; i < instruction.jumps; i++) {
			const int64_t head = bytecode_target(code, pc, &instruction, i);

			if (head < 0 || head > pc)
				continue;
			if (head < last_head || loop_computes(code, head, pc))
				return LOOPS_THAT_WORK;
			last_head = head;
		}
	}
	return last_head < 0 ? LOOPS_NONE : LOOPS_THAT_CALL;
}

struct flood {
	size_t size, count;
	bool *is_reached;
	uint16_t *waiting;
};

static void reach(struct flood *flood, int64_t pc)
{
	if (pc < 0 || (size_t)pc >= flood->size || flood->is_reached[pc])
		return;
	flood->is_reached[pc] = true;
	flood->waiting[flood->count++] = pc;
}

static void reach_successors(struct flood *flood, struct input code, struct input handlers,
			     uint32_t pc)
{
	const struct bytecode instruction = bytecode_at(code, pc);

	if (instruction.goes_on)
		reach(flood, pc + instruction.size);
	for (uint32_t i = 0; i < instruction.jumps; i++)
		reach(flood, bytecode_target(code, pc, &instruction, i));
	while (input_left(&handlers)) {
		const uint32_t begin = input_number(&handlers, 2), end = input_number(&handlers, 2);
		const uint32_t handler = input_number(&handlers, 2);

		input_take(&handlers, 2);
		if (begin <= pc && pc < end)
			reach(flood, handler);
	}
}

bool bytecode_keep_first_stops(struct input code, struct input handlers, bool *stops)
{
	const size_t size = input_left(&code);
	struct flood flood = { size, 0, calloc(size + 1, sizeof(bool)),
			       calloc(size + 1, sizeof(uint16_t)) };
	const bool has_memory = flood.is_reached && flood.waiting;

	if (has_memory)
		reach(&flood, 0);
	while (flood.count) {
		const uint32_t pc = flood.waiting[--flood.count];

		if (!stops[pc])
			reach_successors(&flood, code, handlers, pc);
	}
	for (size_t pc = 0; has_memory && pc < size; pc++)
		stops[pc] &= flood.is_reached[pc];
	free(flood.is_reached);
	free(flood.waiting);
	return has_memory;
}
