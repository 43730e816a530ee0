/* The classes of instructions, by their bits. Capstone only writes them out: it knows fewer than
 * compilers use, and a patch must never depend on that. */
#ifndef COZ_AARCH64_DECODE_H
#define COZ_AARCH64_DECODE_H

#include "lib/arch/architecture.h"

enum { A64_SIZE = 4, A64_LINK = 30, A64_SP = 31 };

#define A64_SVC 0xd4000001U

/* 0, which is no instruction, outside the code. */
uint32_t a64_word(struct code_bytes code, uint64_t address);
/* What an adrp at that address gives. */
uint64_t a64_page(uint32_t word, uint64_t address);

static inline uint32_t a64_field(uint32_t word, int first, int width)
{
	return word >> first & ((1U << width) - 1);
}

/* b and bl. */
static inline bool a64_is_direct(uint32_t word)
{
	return (word & 0x7c000000) == 0x14000000;
}

static inline bool a64_tests_flags(uint32_t word)
{
	return word >> 24 == 0x54;
}

/* cbz and cbnz, and if the second holds too, tbz and tbnz. */
static inline bool a64_tests_register(uint32_t word)
{
	return (word & 0x7c000000) == 0x34000000;
}

static inline bool a64_tests_bit(uint32_t word)
{
	return (word & 0x7e000000) == 0x36000000;
}

static inline bool a64_is_adr(uint32_t word)
{
	return (word & 0x9f000000) == 0x10000000;
}

static inline bool a64_is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

static inline bool a64_loads_literal(uint32_t word)
{
	return (word & 0x3b000000) == 0x18000000;
}

#endif
