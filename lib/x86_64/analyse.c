/* What instructions do, and where they may lead. */
#include "lib/arch/native.h"

#include "lib/x86_64/decode.h"

static uint32_t register_bit(ZydisRegister name)
{
	const ZydisRegister whole =
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return 1U << (whole - ZYDIS_REGISTER_RAX);
	return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31 ? 1U << 16 : 0;
}

struct effects native_effects(struct code_bytes code, uint64_t address)
{
	struct effects effects = { 0 };
	struct x86_instruction instruction;

	if (!x86_decode(code, address, &instruction) ||
	    instruction.decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		return effects;
	for (int i = 0; i < instruction.decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction.operands[i];
		const bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			effects.read |=
				register_bit(operand->mem.base) | register_bit(operand->mem.index);
			effects.loads |= reads;
			effects.stores |= writes;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			effects.read |= reads ? register_bit(operand->reg.value) : 0;
			effects.written |= writes ? register_bit(operand->reg.value) : 0;
		}
	}
	effects.pauses = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_PAUSE;
	effects.moves_stack = effects.written & register_bit(ZYDIS_REGISTER_RSP);
	return effects;
}

bool native_can_move(struct code_bytes code, uint64_t address)
{
	struct x86_instruction instruction;

	if (!x86_decode(code, address, &instruction))
		return false;

	const ZydisDecodedInstruction *decoded = &instruction.decoded;
	const ZydisDecodedOperand *first = &instruction.operands[0];
	const enum flow flow = instruction.summary.flow;

	if (flow == FLOW_KERNEL || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    (flow == FLOW_END && decoded->mnemonic != ZYDIS_MNEMONIC_RET) ||
	    (instruction.summary.reference && decoded->address_width != 64))
		return false;
	/* loop, jrcxz and xbegin have no long form. */
	if (flow == FLOW_BRANCH)
		return instruction.summary.target &&
		       (decoded->opcode & 0xf0) == (decoded->opcode_map ? 0x80 : 0x70);
	/* Pushing the return address first would move such an operand. */
	if (flow == FLOW_CALL && !instruction.summary.target)
		return (first->type == ZYDIS_OPERAND_TYPE_MEMORY ?
				first->mem.base :
				first->reg.value) != ZYDIS_REGISTER_RSP;
	return flow != FLOW_ON || !instruction.summary.target;
}

bool native_may_fault_in_go(struct code_bytes code, uint64_t address)
{
	const struct effects effects = native_effects(code, address);
	struct x86_instruction instruction;

	if (!x86_decode(code, address, &instruction))
		return true;
	for (int i = 0; (effects.loads || effects.stores) && i < instruction.decoded.operand_count;
	     i++) {
		const ZydisDecodedOperand *operand = &instruction.operands[i];
		const ZydisRegister base = operand->mem.base;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && base != ZYDIS_REGISTER_RSP &&
		    base != ZYDIS_REGISTER_RIP && base != ZYDIS_REGISTER_R14)
			return true;
	}
	return instruction.decoded.mnemonic == ZYDIS_MNEMONIC_DIV ||
	       instruction.decoded.mnemonic == ZYDIS_MNEMONIC_IDIV;
}

bool native_sets_call_number(struct code_bytes code, uint64_t address, long *number)
{
	struct x86_instruction instruction;

	if (!(native_effects(code, address).written & register_bit(ZYDIS_REGISTER_RAX)) ||
	    !x86_decode(code, address, &instruction))
		return false;

	const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
	const ZydisDecodedOperand *to = &instruction.operands[0], *from = &instruction.operands[1];

	if (to->size >= 32 && mnemonic == ZYDIS_MNEMONIC_MOV &&
	    from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		*number = (uint32_t)from->imm.value.u;
	if (to->size >= 32 && mnemonic == ZYDIS_MNEMONIC_XOR &&
	    from->type == ZYDIS_OPERAND_TYPE_REGISTER && from->reg.value == to->reg.value)
		*number = 0;
	return true;
}

/* The first two bytes are swapped in one store, which must not span cache lines. */
bool native_can_begin_patch(uint64_t address)
{
	enum { CACHE_LINE = 64 };

	return address % CACHE_LINE != CACHE_LINE - 1;
}

const char *native_forbids_stop(struct code_bytes code, uint64_t address)
{
	(void)code;
	(void)address;
	return NULL;
}

/* Takes any four bytes for an operand, which is far quicker than decoding, and sweeps the code
 * where one would lead into the region. */
void native_sweep_sources(struct code_map *map, struct span code, struct span region)
{
	enum { LEA = 0x8d, MODE_MASK = 0xc7, FROM_RIP = 5 };
	const struct code_bytes segment = layout_segment(map->layout, code.begin);
	const struct span absolute = map->layout->is_relocatable ? (struct span){ 0 } : region;

	for (uint64_t at = code.begin + 1; at + 4 <= code.end; at++) {
		const uint8_t *bytes = segment.bytes + (at - segment.address);
		int32_t operand;

		memcpy(&operand, bytes, sizeof operand);
		if (span_holds(region, at + 4 + operand) ||
		    span_holds(absolute, (uint32_t)operand) ||
		    (at - code.begin >= 2 && bytes[-2] == LEA &&
		     (bytes[-1] & MODE_MASK) == FROM_RIP &&
		     code_map_table_leads_into(map, at + 4 + operand, region)))
			code_map_sweep(map, at, at + 1);
	}
}
