/* The architecture as any machine knows it. */
#include "lib/x86_64/decode.h"

#include <elf.h>

static const ZydisDecoder *decoder(void)
{
	static ZydisDecoder instance;
	static bool is_ready;

	if (!is_ready)
		ZydisDecoderInit(&instance, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	is_ready = true;
	return &instance;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_END;
	default:
		break;
	}
	switch (decoded->meta.category) {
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

static struct instruction summarise(const ZydisDecodedInstruction *decoded, uint64_t address)
{
	const uint64_t end = address + decoded->length;
	const bool has_target = decoded->raw.imm[0].is_relative;
	const bool has_reference = (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) &&
				   decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5 &&
				   decoded->raw.disp.size == 32;

	return (struct instruction){
		address,
		end,
		flow_of(decoded),
		.target = has_target ? end + decoded->raw.imm[0].value.s : 0,
		.reference = has_reference ? end + decoded->raw.disp.value : 0,
		.constant = !has_target && decoded->raw.imm[0].size >= 32 ?
				    decoded->raw.imm[0].value.u :
				    0,
		.only_points = decoded->mnemonic == ZYDIS_MNEMONIC_LEA,
		.is_padding = decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
			      decoded->mnemonic == ZYDIS_MNEMONIC_INT3,
	};
}

bool x86_decode(struct code_bytes code, uint64_t address, struct x86_instruction *instruction)
{
	const uint64_t offset = address - code.address;

	if (offset >= code.size ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder(), code.bytes + offset, code.size - offset,
						 &instruction->decoded, instruction->operands)))
		return false;
	instruction->summary = summarise(&instruction->decoded, address);
	return true;
}

/* Without the operands it is several times quicker. */
static bool decode(struct code_bytes code, uint64_t address, struct instruction *instruction)
{
	const uint64_t offset = address - code.address;
	ZydisDecodedInstruction decoded;

	if (offset >= code.size ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder(), NULL, code.bytes + offset,
							code.size - offset, &decoded)))
		return false;
	*instruction = summarise(&decoded, address);
	return true;
}

static struct instruction_text format(struct code_bytes code, uint64_t address)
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
	struct x86_instruction instruction;
	ZydisFormatter formatter;

	if (!x86_decode(code, address, &instruction))
		return result;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		ZydisFormatterSetProperty(&formatter, settings[i].property, settings[i].value);
	ZydisFormatterFormatInstruction(&formatter, &instruction.decoded, instruction.operands,
					instruction.decoded.operand_count_visible, result.text,
					sizeof result.text, address, NULL);
	return result;
}

static uint64_t stub_entry(struct code_bytes code, uint64_t address)
{
	struct x86_instruction stub;

	if (!x86_decode(code, address, &stub) || (stub.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
						  !x86_decode(code, stub.summary.end, &stub)))
		return 0;
	return stub.summary.flow == FLOW_JUMP ? stub.summary.reference : 0;
}

static enum system_call_kind kind_of_call(long number)
{
	enum { READ = 0, READV = 19, FUTEX = 202 };
	static const long waits[] = {
		7,   271, 23,  270, /* poll, ppoll, select, pselect6 */
		232, 281, 441,	    /* epoll_wait, epoll_pwait, epoll_pwait2 */
		35,  230, 219,	    /* nanosleep, clock_nanosleep, restart_syscall */
		34,  130, 128,	    /* pause, rt_sigsuspend, rt_sigtimedwait */
		61,  247, 43,  288, /* wait4, waitid, accept, accept4 */
		45,  47,  299, 426, /* recvfrom, recvmsg, recvmmsg, io_uring_enter */
		65,  220, 70,  73,  /* semop, semtimedop, msgrcv, flock */
	};

	for (size_t i = 0; i < COUNT_OF(waits); i++)
		if (number == waits[i])
			return CALL_WAIT;
	return number == FUTEX			 ? CALL_FUTEX :
	       number == READ || number == READV ? CALL_READ :
						   CALL_OTHER;
}

const struct architecture x86_64_architecture = { "x86_64", EM_X86_64,	decode,
						  format,   stub_entry, kind_of_call };
