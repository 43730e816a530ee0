#include "tests/unit/random_code.h"

#include "lib/base/memory.h"

static void put(struct program *program, const char *bytes, size_t size)
{
	memcpy(program->memory + program->size, bytes, size);
	program->size += size;
}

#define PUT(program, bytes) put(program, bytes, sizeof(bytes) - 1)

static void put_distance(struct program *program, uint32_t target, size_t bytes_after)
{
	const uint32_t distance = target - (program->size + 4 + bytes_after);

	put(program, (const char *)&distance, 4);
}

static void put_instruction(struct program *program, struct random *random)
{
	static const char *const plain[] = {
		"\x48\x01\xc8",		/* add rax, rcx */
		"\x48\x11\xd1",		/* adc rcx, rdx */
		"\x29\xc2",		/* sub edx, eax */
		"\x05\x11\x22\x33\x7f", /* add eax, 0x7f332211 */
		"\x48\x39\xc6",		/* cmp rsi, rax */
		"\x0f\x90\xc2",		/* seto dl */
		"\x48\x0f\x4c\xf1",	/* cmovl rsi, rcx */
		"\xf5",			/* cmc */
		"\x48\x91",		/* xchg rax, rcx */
		"\x48\x01\x44\x24\x80", /* add [rsp - 128], rax */
		"\x48\x13\x4c\x24\x80", /* adc rcx, [rsp - 128] */
		"\x66\x48\x0f\x7e\xc2", /* movq rdx, xmm0 */
		"\x66\x48\x0f\x6e\xc0", /* movq xmm0, rax */
	};
	const uint64_t choice = random_next(random) % (COUNT_OF(plain) + 7);

	switch ((int)(choice - COUNT_OF(plain))) {
	case 0:
		PUT(program, "\x48\x03\x05"); /* add rax, [data] */
		put_distance(program, DATA, 0);
		break;
	case 1:
		PUT(program, "\x48\x83\x05"); /* add qword [data + 8], 3 */
		put_distance(program, DATA + 8, 1);
		PUT(program, "\x03");
		break;
	case 2:
		PUT(program, "\xe8"); /* call callee */
		put_distance(program, CALLEE, 0);
		break;
	case 3:
		PUT(program, "\xff\x15"); /* call [data + 32] */
		put_distance(program, DATA + 32, 0);
		break;
	case 4:
		PUT(program, "\x41\xff\xd0"); /* call r8 */
		break;
	case 5:
	case 6:
		/* A branch or a jump, aimed later. */
		put(program,
		    (const char[]){ (char)(choice % 4 ? 0x70 + random_next(random) % 16 : 0xeb),
				    0 },
		    2);
		break;
	default:
		put(program, plain[choice], strlen(plain[choice]));
	}
}

void program_generate(struct program *program, struct random *random)
{
	const uintptr_t callee = (uintptr_t)program->memory + CALLEE;

	memset(program->memory, 0, SIZE);
	/* The callee adds in its return address, so that has to stay the same. */
	memcpy(program->memory + CALLEE, "\x48\x03\x34\x24\xc3", 5);
	memcpy(program->memory + DATA + 32, &callee, sizeof callee);
	program->size = 0;
	for (int i = 0; i < LENGTH; i++) {
		program->starts[i] = program->size;
		put_instruction(program, random);
	}
	program->starts[LENGTH] = program->size;
	program->function_size = program->size + 1;
	PUT(program, "\xc3\x90\x90\x90\x90");
	for (int i = 0; i < LENGTH; i++) {
		uint8_t *at = program->memory + program->starts[i];
		const uint64_t target = i + 1 + random_next(random) % 6;

		if ((at[0] & 0xf0) == 0x70 || at[0] == 0xeb)
			at[1] = program->starts[target < LENGTH ? target : LENGTH] -
				program->starts[i + 1];
	}
}

struct state program_run(const struct program *program, uint64_t seed)
{
	struct state state = { .registers = { seed, seed * 3, ~seed, seed << 7 } };

	memset(program->memory + DATA, (int)seed, sizeof state.data);
	__asm__ volatile("lea -256(%%rsp), %%rsp; movq $1, -136(%%rsp); movq %%rax, %%xmm0;"
			 "mov %7, %%r8; cmp %%rax, %%rcx; call *%6; pushfq; pop %4;"
			 "mov -136(%%rsp), %5; lea 256(%%rsp), %%rsp"
			 : "+a"(state.registers[0]), "+c"(state.registers[1]),
			   "+d"(state.registers[2]), "+S"(state.registers[3]), "=&r"(state.flags),
			   "=&r"(state.red_zone)
			 : "r"(program->memory), "r"(program->memory + CALLEE)
			 : "r8", "xmm0", "memory", "cc");
	memcpy(state.data, program->memory + DATA, sizeof state.data);
	return state;
}
