/* The part of runtime/abi.h that is particular to AArch64. */
#ifndef COZ_AARCH64_ABI_H
#define COZ_AARCH64_ABI_H

#include <elf.h>
#include <stdint.h>

#define COZ_ARCHITECTURE "AArch64"
#define COZ_LOADER "/lib/ld-linux-aarch64.so.1"

enum { COZ_MACHINE = EM_AARCH64, COZ_LARGEST_PAGE = 65536 };
enum { COZ_DATA_RELOCATION = R_AARCH64_GLOB_DAT, COZ_CALL_RELOCATION = R_AARCH64_JUMP_SLOT };

/* The general registers, in GDB's order, and then the flags. */
enum { COZ_REGISTER_SP = 31, COZ_REGISTER_FLAGS, COZ_REGISTERS };

#define COZ_OLD_CALLS

#define COZ_SYSTEM_CALL "\x01\x00\x00\xd4"
/* brk #0, as GDB has it. */
#define COZ_TRAP "\x00\x00\x20\xd4"

/* C has no red zone, but Go keeps a word below the stack pointer. */
enum { COZ_BRANCH_SIZE = 4, COZ_RED_ZONE = 16, COZ_GO_RED_ZONE = COZ_RED_ZONE };
enum { COZ_BRANCH_REACH = 0x7f00000, COZ_DATA_REACH = 0x7ff00000 };

#define COZ_B 0x14000000U
#define COZ_BL 0x94000000U
#define COZ_ADRP 0x90000000U

/* Makes a branch, or an adrp, name a place that lies `shift` further on. */
static inline uint32_t coz_fix_up(uint32_t word, uint64_t shift)
{
	if ((word & 0x7c000000) == COZ_B)
		return (word & 0xfc000000) | ((word + (uint32_t)(shift >> 2)) & 0x03ffffff);

	const uint32_t pages =
		((word >> 3 & 0x1ffffc) | (word >> 29 & 3)) + (uint32_t)(shift >> 12);

	return (word & 0x9f00001f) | (pages & 3) << 29 | (pages & 0x1ffffc) << 3;
}

/* Fills `size` bytes. The distance is from their start. */
static inline void coz_put_branch(uint8_t *out, uint32_t size, int is_call, uint64_t distance)
{
	const uint32_t word = coz_fix_up(is_call ? COZ_BL : COZ_B, distance);

	__builtin_memset(out, 0, size);
	__builtin_memcpy(out, &word, sizeof word);
}

#endif
