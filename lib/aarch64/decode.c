/* The architecture as any machine knows it. */
#include "lib/aarch64/decode.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>

#define NOP 0xd503201fU

uint32_t a64_word(struct code_bytes code, uint64_t address)
{
	const uint64_t offset = address - code.address;
	uint32_t word = 0;

	if (offset < code.size && code.size - offset >= sizeof word)
		memcpy(&word, code.bytes + offset, sizeof word);
	return word;
}

static int64_t signed_field(uint32_t word, int first, int width)
{
	const int64_t sign = INT64_C(1) << (width - 1);

	return (a64_field(word, first, width) ^ sign) - sign;
}

static int64_t adr_distance(uint32_t word)
{
	return signed_field(word, 5, 19) * 4 + a64_field(word, 29, 2);
}

uint64_t a64_page(uint32_t word, uint64_t address)
{
	return (address / 4096 + adr_distance(word)) * 4096;
}

/* bti, paciasp and pacibsp. */
static bool is_landing(uint32_t word)
{
	return (word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f;
}

static enum flow flow_of(uint32_t word)
{
	static const enum flow by_register[] = { FLOW_JUMP, FLOW_CALL, FLOW_END, FLOW_END };

	if (a64_is_direct(word))
		return word >> 31 ? FLOW_CALL : FLOW_JUMP;
	if (a64_tests_flags(word) || a64_tests_register(word))
		return FLOW_BRANCH;
	if ((word & 0xfe000000) == 0xd6000000)
		return by_register[a64_field(word, 21, 2)];
	if ((word & 0xffe0001f) == A64_SVC)
		return FLOW_KERNEL;
	/* Traps, udf, Armv9.6's compare and branch, and the returns that name where their address
	 * was signed. None of them is moved. */
	return word >> 24 == 0xd4 || (word & 0x7e000000) == 0x74000000 || word >> 16 == 0 ||
			       word >> 24 == 0x55 ?
		       FLOW_END :
		       FLOW_ON;
}

static bool decode(struct code_bytes code, uint64_t address, struct instruction *instruction)
{
	const uint32_t word = a64_word(code, address);
	const enum flow flow = flow_of(word);

	if (address % A64_SIZE || address - code.address >= code.size / A64_SIZE * A64_SIZE)
		return false;
	*instruction =
		(struct instruction){ address,
				      address + A64_SIZE,
				      flow,
				      .only_points = a64_is_adr(word),
				      .hides_targets = flow == FLOW_JUMP && !a64_is_direct(word),
				      .is_padding = word == NOP || word == 0,
				      .is_landing = is_landing(word) };
	if (a64_is_direct(word))
		instruction->target = address + A64_SIZE * signed_field(word, 0, 26);
	else if (flow == FLOW_BRANCH)
		instruction->target =
			address + A64_SIZE * signed_field(word, 5, a64_tests_bit(word) ? 14 : 19);
	else if (a64_is_adr(word))
		instruction->reference = address + adr_distance(word);
	else if (a64_loads_literal(word))
		instruction->reference = address + A64_SIZE * signed_field(word, 5, 19);
	return true;
}

static struct instruction_text format(struct code_bytes code, uint64_t address)
{
	static csh capstone;
	const uint32_t word = a64_word(code, address);
	struct instruction_text result;
	cs_insn *known = NULL;

	if ((capstone || cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) == CS_ERR_OK) &&
	    cs_disasm(capstone, (const uint8_t *)&word, sizeof word, address, 1, &known)) {
		snprintf(result.text, sizeof result.text, "%.20s%s%.100s", known->mnemonic,
			 *known->op_str ? " " : "", known->op_str);
		cs_free(known, 1);
	} else {
		snprintf(result.text, sizeof result.text, ".inst 0x%08x", word);
	}
	return result;
}

/* It opens with an adrp, and a load from that page. */
static uint64_t stub_entry(struct code_bytes code, uint64_t address)
{
	address += is_landing(a64_word(code, address)) ? A64_SIZE : 0;

	const uint32_t page = a64_word(code, address), load = a64_word(code, address + A64_SIZE);

	if (!a64_is_adrp(page) || (load & 0xffc00000) != 0xf9400000 ||
	    a64_field(load, 5, 5) != a64_field(page, 0, 5))
		return 0;
	return a64_page(page, address) + sizeof(uint64_t) * a64_field(load, 10, 12);
}

static enum system_call_kind kind_of_call(long number)
{
	enum { READ = 63, READV = 65, FUTEX = 98 };
	static const long waits[] = {
		73,  72,  22,  441, /* ppoll, pselect6, epoll_pwait, epoll_pwait2 */
		101, 115, 128,	    /* nanosleep, clock_nanosleep, restart_syscall */
		133, 137,	    /* rt_sigsuspend, rt_sigtimedwait */
		260, 95,  202, 242, /* wait4, waitid, accept, accept4 */
		207, 212, 243, 426, /* recvfrom, recvmsg, recvmmsg, io_uring_enter */
		193, 192, 188, 32,  /* semop, semtimedop, msgrcv, flock */
	};

	for (size_t i = 0; i < COUNT_OF(waits); i++)
		if (number == waits[i])
			return CALL_WAIT;
	return number == FUTEX			 ? CALL_FUTEX :
	       number == READ || number == READV ? CALL_READ :
						   CALL_OTHER;
}

const struct architecture aarch64_architecture = { "aarch64", EM_AARCH64, decode,
						   format,    stub_entry, kind_of_call };
