/* The part of runtime/abi.h that is particular to x86-64. */
#ifndef COZ_X86_64_ABI_H
#define COZ_X86_64_ABI_H

#include <elf.h>
#include <stdint.h>

#define COZ_ARCHITECTURE "x86-64"
#define COZ_LOADER "/lib64/ld-linux-x86-64.so.2"

enum { COZ_MACHINE = EM_X86_64, COZ_LARGEST_PAGE = 4096 };
enum { COZ_DATA_RELOCATION = R_X86_64_GLOB_DAT, COZ_CALL_RELOCATION = R_X86_64_JUMP_SLOT };

/* The general registers, in GDB's order, and then the flags. */
enum { COZ_REGISTER_SP = 7, COZ_REGISTER_FLAGS = 16, COZ_REGISTERS };

/* For coz_call_of(): the calls that later architectures lack. */
#define COZ_OLD_CALLS                                                  \
	[SYS_poll] = COZ_CALL_POLL, [SYS_epoll_wait] = COZ_CALL_EPOLL, \
	[SYS_select] = COZ_CALL_SELECT, [SYS_pipe] = COZ_CALL_PIPE,    \
	[SYS_dup2] = COZ_CALL_DUPLICATE, [SYS_fork] = COZ_CALL_CLONE,  \
	[SYS_vfork] = COZ_CALL_CLONE,

#define COZ_SYSTEM_CALL "\x0f\x05"
#define COZ_TRAP "\xcc"

/* Go saves its frame pointer below the stack while it copies or clears a block. */
enum { COZ_BRANCH_SIZE = 5, COZ_RED_ZONE = 128, COZ_GO_RED_ZONE = 16 };
enum { COZ_BRANCH_REACH = 0x7ff00000, COZ_DATA_REACH = COZ_BRANCH_REACH };

/* Fills `size` bytes. The distance is from their start. */
static inline void coz_put_branch(uint8_t *out, uint32_t size, int is_call, uint64_t distance)
{
	enum { CALL = 0xe8, JUMP = 0xe9, NOP = 0x90 };
	const uint32_t from_end = (uint32_t)distance - COZ_BRANCH_SIZE;

	__builtin_memset(out, NOP, size);
	out[0] = is_call ? CALL : JUMP;
	__builtin_memcpy(out + 1, &from_end, sizeof from_end);
}

/* Makes the four bytes of a fixup name a place that lies `shift` further on. */
static inline uint32_t coz_fix_up(uint32_t distance, uint64_t shift)
{
	return distance + (uint32_t)shift;
}

#endif
