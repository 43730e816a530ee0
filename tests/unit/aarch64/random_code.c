#include "tests/unit/random_code.h"

#include "lib/base/memory.h"
#include "runtime/abi.h"

#define RET 0xd65f03c0U

static void put(struct program *program, uint32_t word)
{
	memcpy(program->memory + program->size, &word, sizeof word);
	program->size += sizeof word;
}

static uint32_t words_to(const struct program *program, uint32_t target)
{
	return (target - program->size) / 4;
}

/* x8 holds the callee, x9 the return address and x10 the data. */
static void put_instruction(struct program *program, struct random *random, uint32_t left)
{
	static const uint32_t plain[] = {
		0xab010000, /* adds x0, x0, x1 */
		0xba020021, /* adcs x1, x1, x2 */
		0x6b000042, /* subs w2, w2, w0 */
		0xeb00007f, /* cmp x3, x0 */
		0x9a81b063, /* csel x3, x3, x1, lt */
		0xca1e0042, /* eor x2, x2, x30 */
		0xf9000540, /* str x0, [x10, #8] */
		0x9e660002, /* fmov x2, d0 */
		0x9e670000, /* fmov d0, x0 */
		0xd63f0100, /* blr x8 */
		0xd503245f, /* bti c */
	};
	/* b.cond, cbz and tbnz. */
	static const uint32_t branches[] = { 0x54000000, 0xb4000002, 0x37080000 };
	const uint64_t choice = random_next(random) % (COUNT_OF(plain) + 8),
		       any = random_next(random);
	const uint32_t ahead = 1 + any / 64 % (left < 6 ? left : 6);

	switch ((int)(choice - COUNT_OF(plain))) {
	case 0: /* ldr w1, ldr x1 or ldrsw x1, of the data */
		put(program, 0x18000001 | any % 3 << 30 | words_to(program, DATA) << 5);
		break;
	case 1: /* adr x3 */
		put(program, 0x10000003 | any % 4 << 29 | words_to(program, DATA + 8) << 5);
		break;
	case 2:
		put(program, coz_fix_up(COZ_ADRP | 2, (any % 64 - 32) << 12));
		break;
	case 3:
		put(program, COZ_BL | words_to(program, CALLEE));
		break;
	case 4:
		put(program, COZ_B | ahead);
		break;
	case 5:
	case 6:
	case 7:
		put(program, branches[choice % 3] | ahead << 5 | (choice % 3 ? 0 : any % 16));
		break;
	default:
		put(program, plain[choice]);
	}
}

void program_generate(struct program *program, struct random *random)
{
	memset(program->memory, 0, SIZE);
	/* The callee adds in its return address, so that has to stay the same. */
	program->size = CALLEE;
	put(program, 0x8b1e0063); /* add x3, x3, x30 */
	put(program, RET);
	program->size = 0;
	for (int i = 0; i < LENGTH; i++) {
		program->starts[i] = program->size;
		put_instruction(program, random, LENGTH - i);
	}
	program->starts[LENGTH] = program->size;
	put(program, RET - (21 << 5)); /* ret x9 */
	program->function_size = program->size;
}

struct state program_run(const struct program *program, uint64_t seed)
{
	struct state state = { .registers = { seed, seed * 3, ~seed, seed << 7 } };

	memset(program->memory + DATA, (int)seed | 0x80, sizeof state.data);
	__asm__ volatile(
		"ldp x0, x1, [%2]; ldp x2, x3, [%2, #16]; fmov d0, x0; mov x30, x1;"
		"add x8, %3, %4; add x10, %3, %5; adr x9, 1f; stur x1, [sp, #-8];"
		"cmp x0, x1; br %3;"
		"1: stp x0, x1, [%2]; stp x2, x3, [%2, #16]; mrs %0, nzcv; ldur %1, [sp, #-8]"
		: "=&r"(state.flags), "=&r"(state.red_zone)
		: "r"(state.registers), "r"(program->memory), "i"(CALLEE), "i"(DATA)
		: "x0", "x1", "x2", "x3", "x8", "x9", "x10", "x30", "v0", "memory", "cc");
	memcpy(state.data, program->memory + DATA, sizeof state.data);
	return state;
}
