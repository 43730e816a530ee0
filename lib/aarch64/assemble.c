/* The code of trampolines. */
#include "lib/arch/native.h"

#include "lib/aarch64/decode.h"

#include <stddef.h>

/* runtime/aarch64/entry.c reads this frame. */
enum { FRAME = 32 + COZ_RED_ZONE, PAGE = 4096 };

const struct native_frame native_frame = {
	A64_SP, 32, 0, 4, { { 0, 6 }, { 1, 5 }, { 2, 4 }, { A64_LINK, 3 } }
};

static void put(struct builder *builder, uint32_t word)
{
	builder_put(builder, &word, sizeof word);
}

static void put_adrp(struct builder *builder, uint32_t to, uint64_t address)
{
	put(builder,
	    coz_fix_up(COZ_ADRP | to, (address / PAGE - builder_place(builder) / PAGE) * PAGE));
}

static void put_add(struct builder *builder, uint32_t to, uint32_t number, bool in_pages)
{
	put(builder, 0x91000000 | (uint32_t)in_pages << 22 | number << 10 | to << 5 | to);
}

static void put_address_in_module(struct builder *builder, uint32_t to, uint64_t address)
{
	builder_note_fixup(builder);
	put_adrp(builder, to, address);
	if (address % PAGE)
		put_add(builder, to, address % PAGE, false);
}

static void save_scratch(struct builder *builder)
{
	put(builder, 0xa9bd07e0); /* stp x0, x1, [sp, #-48]! */
	builder_deepen(builder, FRAME);
	put(builder, 0xa9017be2); /* stp x2, x30, [sp, #16] */
	builder->row.has_saved_scratch = true;
	builder_deepen(builder, 0);
}

static void restore_scratch(struct builder *builder)
{
	put(builder, 0xa9417be2); /* ldp x2, x30, [sp, #16] */
	put(builder, 0xa8c307e0); /* ldp x0, x1, [sp], #48 */
	builder->row.has_saved_scratch = false;
	builder_deepen(builder, -FRAME);
}

_Static_assert(offsetof(struct coz_arena, lane_offset) == 8 &&
		       offsetof(struct coz_arena, helper) == 16 &&
		       offsetof(struct coz_arena, go_helper) == 24,
	       "as the loads below have them");

void native_put_increment(struct builder *builder, const struct deed *deed)
{
	const uint32_t offset = deed->index * sizeof(struct coz_counter);

	save_scratch(builder);
	put_adrp(builder, 0, 0);
	put(builder,
	    0xa9400400); /* ldp x0, x1, [x0]: the counters, and where the lane's offset is */
	if (deed->is_bare) {
		put(builder, 0x910003e1); /* mov x1, sp */
		put(builder, 0xca412821); /* eor x1, x1, x1, lsr #10 */
		put(builder, 0xca411421); /* eor x1, x1, x1, lsr #5 */
		put(builder, 0xd34d4421); /* ubfx x1, x1, #13, #5: the lane */
		put(builder, 0xd36eb421); /* lsl x1, x1, #18 */
	} else {
		put(builder, 0xd53bd042); /* mrs x2, tpidr_el0 */
		put(builder, 0xf8616841); /* ldr x1, [x2, x1] */
	}
	put(builder, 0x8b010000); /* add x0, x0, x1 */
	put_add(builder, 0, offset / PAGE, true);
	put_add(builder, 0, offset % PAGE, false);
	put(builder, 0xc85f7c01); /* ldxr x1, [x0] */
	put_add(builder, 1, 1, false);
	put(builder, 0xc8027c01); /* stxr w2, x1, [x0] */
	put(builder, 0x35ffffa2); /* cbnz w2, the ldxr */
	restore_scratch(builder);
}

void native_put_action(struct builder *builder, const struct deed *deed)
{
	save_scratch(builder);
	put_adrp(builder, 1, 0);
	put(builder, 0xf9400821 | deed->is_in_go << 10); /* ldr x1, [x1, #16 or #24]: the helper */
	put(builder, 0xd2800000 | deed->index << 5);	 /* mov x0, action */
	put(builder, 0xd63f0020);			 /* blr x1 */
	restore_scratch(builder);
}

void native_put_jump(struct builder *builder, uint64_t address)
{
	builder_note_fixup(builder);
	put(builder, coz_fix_up(COZ_B, address - builder_place(builder)));
}

/* It reaches only a megabyte, so it leads to a jump, past another that the other way takes. */
static void put_branch(struct builder *builder, uint32_t word, uint64_t target)
{
	const uint32_t distance = a64_tests_bit(word) ? 0x0007ffe0 : 0x00ffffe0;

	put(builder, (word & ~distance) | 2 << 5);
	put(builder, COZ_B | 2);
	native_put_jump(builder, target);
}

void native_put_moved(struct builder *builder, struct code_bytes code,
		      const struct instruction *instruction, bool is_linked)
{
	/* ldr of 32 and of 64 bits, and ldrsw. */
	static const uint32_t loads[] = { 0xb9400000, 0xf9400000, 0xb9800000 };
	enum { LINKS = 1 << 21 };
	const uint32_t word = a64_word(code, instruction->address), to = a64_field(word, 0, 5);

	if (instruction->flow == FLOW_CALL && !is_linked)
		put_address_in_module(builder, A64_LINK, instruction->end);
	if (a64_is_direct(word))
		native_put_jump(builder, instruction->target);
	else if (instruction->flow == FLOW_BRANCH)
		put_branch(builder, word, instruction->target);
	else if (instruction->flow == FLOW_CALL)
		put(builder, word - LINKS);
	else if (a64_is_adrp(word) && to != A64_SP)
		put_address_in_module(builder, to, a64_page(word, instruction->address));
	else if ((a64_is_adr(word) || a64_loads_literal(word)) && to != A64_SP)
		put_address_in_module(builder, to, instruction->reference);
	else
		put(builder, word);
	if (a64_loads_literal(word))
		put(builder, loads[word >> 30] | to << 5 | to);
}
