#include "runtime/jvm/frames.h"

#include <stddef.h>

#define RET 0xd65f03c0U
#define YIELD 0xd503203fU
#define ISB 0xd5033fdfU

/* A frame is at most this many instructions from its return, with a poll between. */
enum { WORD = 4, LONGEST_EPILOGUE = 7 };

static const struct frame_shape absent = { 0, false, false };

static uint32_t word_at(uintptr_t address)
{
	return is_in_code_cache(address) ? *(const uint32_t *)address : 0;
}

/* Of x29 and x30, by the stack pointer. */
static bool stores_pair(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8007bfd;
}

static bool loads_pair(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8407bfd;
}

static bool moves_stack_too(uint32_t pair)
{
	return pair >> 23 & 1;
}

/* By a number or by a register. */
static bool adds_to_sp(uint32_t word)
{
	return (word & 0xbf8003ff) == 0x910003ff || (word & 0xbfe003ff) == 0x8b2003ff;
}

static bool is_branch(uint32_t word)
{
	return (word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000;
}

/* A small frame is made first and the pair stored in it. A large one follows the pair's push. */
static struct frame_shape shape_in_prologue(const struct blob *blob, uintptr_t pc)
{
	struct frame_shape shape = { blob->frame_size, true, true };

	for (uintptr_t at = pc; at < blob->code + blob->frame_complete; at += WORD) {
		const uint32_t word = word_at(at);

		if (adds_to_sp(word))
			return stores_pair(word_at(at + WORD)) ?
				       absent :
				       (struct frame_shape){ 16, true, true };
		if (stores_pair(word))
			return moves_stack_too(word) ?
				       absent :
				       (struct frame_shape){ blob->frame_size, false, false };
	}
	return shape;
}

struct frame_shape frame_shape_at(const struct blob *blob, uintptr_t pc)
{
	const struct frame_shape whole = { blob->frame_size, true, true };

	if (blob->frame_size == 0)
		return absent;
	if ((intptr_t)(pc - blob->code) < blob->frame_complete)
		return shape_in_prologue(blob, pc);
	for (uintptr_t at = pc; at < pc + (uintptr_t)LONGEST_EPILOGUE * WORD; at += WORD) {
		const uint32_t word = word_at(at);

		if (word == RET)
			return absent;
		if (loads_pair(word) && moves_stack_too(word))
			return (struct frame_shape){ 16, true, true };
		if (loads_pair(word) || adds_to_sp(word) || is_branch(word))
			break;
	}
	return whole;
}

bool follows_call(uintptr_t pc)
{
	const uint32_t word = pc % WORD ? 0 : word_at(pc - WORD);

	return (word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000;
}

bool follows_pause(uintptr_t pc)
{
	return word_at(pc - WORD) == YIELD || word_at(pc - WORD) == ISB;
}
