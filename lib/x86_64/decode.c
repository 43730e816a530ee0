#include "lib/x86_64/decode.h"

static const ZydisDecoder *decoder(void)
{
	static ZydisDecoder instance;
	static bool is_ready;

	if (!is_ready)
		ZydisDecoderInit(&instance, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	is_ready = true;
	return &instance;
}

bool instruction_decode(struct code_bytes code, uint64_t address, struct instruction *instruction)
{
	const uint64_t offset = address - code.address;

	instruction->address = address;
	return offset < code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(
					     decoder(), code.bytes + offset, code.size - offset,
					     &instruction->decoded, instruction->operands));
}

bool instruction_skim(struct code_bytes code, uint64_t address, struct instruction *instruction)
{
	const uint64_t offset = address - code.address;

	instruction->address = address;
	return offset < code.size && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
					     decoder(), NULL, code.bytes + offset,
					     code.size - offset, &instruction->decoded));
}

uint64_t instruction_target(const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	return decoded->raw.imm[0].is_relative ?
		       instruction_end(instruction) + decoded->raw.imm[0].value.s :
		       0;
}

uint64_t instruction_reference(const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const bool is_relative = (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) &&
				 decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5 &&
				 decoded->raw.disp.size == 32;

	return is_relative ? instruction_end(instruction) + decoded->raw.disp.value : 0;
}

struct instruction_text instruction_format(const struct instruction *instruction)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} settings[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	};
	struct instruction_text result = { "(bad)" };
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		ZydisFormatterSetProperty(&formatter, settings[i].property, settings[i].value);
	ZydisFormatterFormatInstruction(&formatter, &instruction->decoded, instruction->operands,
					instruction->decoded.operand_count_visible, result.text,
					sizeof result.text, instruction->address, NULL);
	return result;
}

enum flow instruction_flow(const struct instruction *instruction)
{
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_END;
	default:
		break;
	}
	switch (instruction->decoded.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_END;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		return FLOW_KERNEL;
	default:
		return FLOW_ON;
	}
}
