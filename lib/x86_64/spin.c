#include "lib/x86_64/spin.h"

enum { LONGEST_LOOP = 14, MOST_PATHS = 64 };

/* What one way round a loop does. Registers are bits. */
struct round {
	uint32_t written, read_before_written;
	int length;
	bool loads, stores, pauses;
};

static uint32_t register_bit(ZydisRegister name)
{
	const ZydisRegister whole =
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return 1U << (whole - ZYDIS_REGISTER_RAX);
	/* All vector registers count as one. */
	return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31 ? 1U << 16 : 0;
}

static void follow(struct round *round, const struct instruction *instruction)
{
	uint32_t read = 0, written = 0;

	round->length++;
	round->pauses |= instruction->decoded.mnemonic == ZYDIS_MNEMONIC_PAUSE;
	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		return;
	for (int i = 0; i < instruction->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		const bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			read |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
			round->loads |= reads;
			round->stores |= writes;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			read |= reads ? register_bit(operand->reg.value) : 0;
			written |= writes ? register_bit(operand->reg.value) : 0;
		}
	}
	round->read_before_written |= read & ~round->written;
	round->written |= written;
}

/* Finds a way from `at` back to `start`, and gives the address at which it goes backwards. */
static bool find_loop(struct code_bytes code, uint64_t at, uint64_t start, struct round round,
		      uint64_t *head, int *paths, struct round *found)
{
	struct instruction instruction;

	for (; round.length < LONGEST_LOOP; at = instruction_end(&instruction)) {
		if (at == start && round.length) {
			*found = round;
			return true;
		}
		if (!instruction_decode(code, at, &instruction))
			return false;
		follow(&round, &instruction);

		const enum flow flow = instruction_flow(&instruction);
		const uint64_t target = instruction_target(&instruction);

		if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && target && --*paths > 0 &&
		    find_loop(code, target, start, round, head, paths, found)) {
			*head = target <= at ? target : *head;
			return true;
		}
		if (flow != FLOW_ON && flow != FLOW_BRANCH)
			return false;
	}
	return false;
}

bool is_in_spin_loop(struct code_bytes code, uint64_t address)
{
	struct round round;
	uint64_t head = address, unused = 0;
	int paths = MOST_PATHS;

	if (!find_loop(code, address, address, (struct round){ 0 }, &head, &paths, &round))
		return false;
	if (round.pauses)
		return true;
	/* From its head, a spin loop carries nothing over from one round to the next. */
	paths = MOST_PATHS;
	return find_loop(code, head, head, (struct round){ 0 }, &unused, &paths, &round) &&
	       round.loads && !round.stores && !(round.read_before_written & round.written);
}
