/* What must stay where it is, and which loops only wait. */
#include "tests/unit/suites.h"

#include "lib/arch/native.h"
#include "lib/arch/spin.h"

/* The assembler makes the code, so that no test shares a mistake of the decoder's. */
#define CODE(text)                                                       \
	({                                                               \
		const uint8_t *begin, *end;                              \
		__asm__(".arch_extension sve\n.arch_extension lse\n"     \
			"adr %0, 8f; adr %1, 9f; b 9f\n8:\n" text "\n9:" \
			: "=r"(begin), "=r"(end));                       \
		(struct code_bytes){ begin, 0x1000, end - begin };       \
	})

static void expect_movable(struct code_bytes code, const char *expected)
{
	char found[32] = "";

	for (size_t i = 0; i < code.size / 4; i++)
		found[i] = native_can_move(code, code.address + 4 * i) ? 'y' : '-';
	ck_assert_str_eq(found, expected);
}

TEST(exclusive_pairs_landings_and_prefixes_are_not_split)
{
	expect_movable(
		CODE("mov x3, #1; 1: ldaxr x0, [x1]; cmp x0, x2; b.ne 2f; stlxr w4, x3, [x1];"
		     "cbnz w4, 1b; 2: ret"),
		"y----yy");
	expect_movable(
		CODE("ldxp x0, x1, [x2]; nop; stxp w3, x0, x1, [x2]; casp x0, x1, x2, x3, [x4];"
		     "ldar x0, [x1]; ldadd x0, x1, [x2]"),
		"---yyy");
	expect_movable(CODE("hint #34; hint #25; hint #29; svc #0; brk #1"), "--y--");
	expect_movable(CODE("movprfx z0, z1; add z0.s, p0/m, z0.s, z2.s; nop"), "--y");
	expect_movable(CODE("blr x30; blr x1; ldr d0, 8b; ldr x0, 8b; prfm pldl1keep, 8b"),
		       "-y-y-");
}

static bool spins(struct code_bytes code)
{
	return is_in_spin_loop(code, code.address + 4);
}

TEST(a_loop_that_carries_nothing_over_spins)
{
	ck_assert(spins(CODE("1: ldar w0, [x1]; cmp w0, w2; b.ne 1b; ret")));
	ck_assert(spins(CODE("1: adrp x1, 1b; ldr w0, [x1, #8]; cbz w0, 1b; ret")));
	ck_assert(spins(CODE("1: yield; subs x0, x0, #1; b.ne 1b; ret")));
	ck_assert(!spins(CODE("1: ldr x0, [x0]; nop; cbnz x0, 1b; ret")));
	ck_assert(!spins(CODE("1: ldrb w0, [x1], #1; nop; cbnz w0, 1b; ret")));
	ck_assert(!spins(CODE("1: ldr x0, [x1]; str x0, [x2]; cbnz x0, 1b; ret")));
	ck_assert(!spins(CODE("1: ldr x0, [x1, x2]; add x2, x2, #8; cbnz x0, 1b; ret")));
}
