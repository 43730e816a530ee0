/* Instructions as Zydis gives them. */
#ifndef COZ_X86_64_DECODE_H
#define COZ_X86_64_DECODE_H

#include "lib/arch/architecture.h"

#include <Zydis/Zydis.h>

struct x86_instruction {
	struct instruction summary;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(struct code_bytes code, uint64_t address, struct x86_instruction *instruction);

#endif
