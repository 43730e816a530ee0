/* Instructions, decoded by Zydis. */
#ifndef COZ_DECODE_H
#define COZ_DECODE_H

#include "lib/symbols/module.h"

#include <Zydis/Zydis.h>

struct instruction {
	uint64_t address;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False outside the code, or where it makes no sense. */
bool instruction_decode(struct code_bytes code, uint64_t address, struct instruction *instruction);
/* Several times quicker; leaves `operands` unset. */
bool instruction_skim(struct code_bytes code, uint64_t address, struct instruction *instruction);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->decoded.length;
}

/* Where a direct jump or call leads, or 0. */
uint64_t instruction_target(const struct instruction *instruction);
/* The address that a RIP-relative operand names, or 0. */
uint64_t instruction_reference(const struct instruction *instruction);

struct instruction_text {
	char text[128];
};

/* As GDB writes it. The instruction must have its operands. */
struct instruction_text instruction_format(const struct instruction *instruction);

enum flow {
	FLOW_ON,     /* to the next instruction */
	FLOW_BRANCH, /* there, or to its target */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_END,    /* a return or a trap */
	FLOW_KERNEL, /* a system call */
};

enum flow instruction_flow(const struct instruction *instruction);

#endif
