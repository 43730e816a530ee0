/* Random code is run as it is and then patched, and must not tell the difference. */
#include "tests/unit/suites.h"

#include "lib/base/random.h"
#include "lib/x86_64/trampoline.h"
#include "runtime/x86_64/arch.h"

#include <dlfcn.h>
#include <sys/mman.h>

/* One mapping holds the code, its data and the arena. */
enum { CODE = 0, CALLEE = 0x1000, DATA = 0x2000, ARENA = 0x4000, SIZE = 0x20000 };
enum { LENGTH = 40, POINTS = 8 };

struct program {
	uint8_t *memory;
	size_t size;
	uint32_t starts[LENGTH + 1];
};

struct state {
	uint64_t registers[6], flags, red_zone, data[4];
};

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

static void generate(struct program *program, struct random *random)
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
	PUT(program, "\xc3\x90\x90\x90\x90");
	for (int i = 0; i < LENGTH; i++) {
		uint8_t *at = program->memory + program->starts[i];
		const uint64_t target = i + 1 + random_next(random) % 6;

		if ((at[0] & 0xf0) == 0x70 || at[0] == 0xeb)
			at[1] = program->starts[target < LENGTH ? target : LENGTH] -
				program->starts[i + 1];
	}
}

static __attribute__((noinline)) struct state run(const struct program *program, uint64_t seed)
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

static volatile int trap_hits;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	trap_hits = trap_hits + 1;
	*(uint8_t *)(arch_pc(context) - 1) = ((const uint8_t *)arch_pc(context))[SIZE - 1];
	arch_set_pc(context, arch_pc(context) - 1);
}

/* The code only runs forwards, so one breakpoint tells whether a place is reached. */
static int count_by_breakpoint(struct program *program, uint32_t address, uint64_t seed)
{
	uint8_t *at = program->memory + address;

	at[SIZE] = *at;
	*at = COZ_TRAP_BYTE;
	trap_hits = 0;
	run(program, seed);
	*at = at[SIZE];
	return trap_hits;
}

static void install(struct program *program, const struct code_map *map,
		    const struct window *window, const struct deed *deeds, size_t count,
		    uint32_t offset)
{
	const struct coz_loaded_module loaded = { .bias = (uintptr_t)program->memory,
						  .arena = (uintptr_t)program->memory + ARENA };
	AUTO(trampoline_clear)
	struct trampoline trampoline = trampoline_build(map, window, deeds, count, offset);
	struct coz_patch patch = { .address = window->span.begin,
				   .arena_offset = offset,
				   .code_size = trampoline.code.count,
				   .form = window->form };
	uint8_t site[COZ_MAX_PATCH_SIZE];

	EACH (fixup, &trampoline.fixups)
		patch.fixups[patch.fixup_count++] = *fixup;
	coz_patch_trampoline(&patch, trampoline.code.items, &loaded,
			     program->memory + ARENA + offset);
	coz_patch_site(&patch, &loaded, site);
	memcpy(program->memory + patch.address, site, window->span.end - window->span.begin);
}

/* Returns how many of the points got a patch. */
static int check_program(struct program *program, struct random *random, int *forms)
{
	static __thread uint64_t no_offset;
	static struct coz_counter counters[POINTS];
	const uint64_t seed = random_next(random);
	struct code_bytes segment = { program->memory, 0, program->size };
	struct span whole = { 0, program->size }, function = { 0, program->starts[LENGTH] + 1 };
	const struct layout layout = {
		{ &segment, 1, 1 }, { &whole, 1, 1 }, { &function, 1, 1 }, .is_relocatable = true
	};
	struct code_map *map = code_map_create(&layout);
	const struct state expected = run(program, seed);
	AUTO_FREE window_list windows = { 0 };
	struct deed deeds[POINTS];
	int visits[POINTS], count = 0;

	code_map_study(map, 0);
	for (uint64_t at = random_next(random) % 8; at <= LENGTH && count < POINTS;
	     at += 1 + random_next(random) % 8) {
		deeds[count] = (struct deed){ .index = count };
		visits[count] = count_by_breakpoint(program, program->starts[at], seed);
		count +=
			window_choose(map, &(struct window_rules){ 0 }, program->starts[at],
				      random_next(random) % 3 == 0, &windows, &deeds[count].anchor);
	}
	memset(counters, 0, sizeof counters);
	*(struct coz_arena *)(program->memory + ARENA) =
		(struct coz_arena){ (uintptr_t)counters,
				    .lane_offset = (uintptr_t)&no_offset - arch_thread_pointer() };
	EACH (window, &windows) {
		install(program, map, window, deeds, count, 2048 * (1 + (window - windows.items)));
		forms[window->fakes_call ? 3 : window->is_wide ? 2 : window->form]++;
	}

	const struct state patched = run(program, seed);

	ck_assert_mem_eq(&patched, &expected, sizeof expected);
	for (int i = 0; i < count; i++)
		ck_assert_int_eq(counters[i].visits, visits[i]);
	code_map_free(map);
	return count;
}

TEST(patched_code_does_the_same_and_counts_as_a_breakpoint_would)
{
	struct program program = { .memory =
					   mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) };
	static char signal_stack[1 << 17];
	struct random random = { 1 };
	int forms[4] = { 0 }, patched = 0;

	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
	sigaction(
		SIGTRAP,
		&(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK },
		NULL);
	for (int i = 0; i < 3000; i++) {
		generate(&program, &random);
		patched += check_program(&program, &random, forms);
	}
	ck_assert_int_gt(patched, 15000);
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		ck_assert_int_gt(forms[i], 100);
}

static void compare_studies(const char *path, size_t functions)
{
	AUTO(module_close_at) struct module *module = NULL;

	expect_success(module_open(path, &module));

	struct layout *layout = layout_read(module);
	struct code_map *whole = code_map_create(layout);

	code_map_study_all(whole);
	ck_assert_uint_gt(whole->functions.count, functions);
	for (size_t i = 0; i < whole->functions.count; i += whole->functions.count / functions) {
		const struct mapped_function *function = &whole->functions.items[i];
		struct code_map *part = code_map_create(layout);
		uint64_t at = function->span.begin;

		code_map_study(part, at);
		ck_assert(code_map_function(part, at)->is_opaque == function->is_opaque);
		while (at < function->span.end + COZ_MAX_PATCH_SIZE &&
		       code_map_starts_at(part, at) == code_map_starts_at(whole, at) &&
		       code_map_is_entry(part, at) == code_map_is_entry(whole, at))
			at++;
		ck_assert_uint_eq(at, function->span.end + COZ_MAX_PATCH_SIZE);
		code_map_free(part);
	}
	code_map_free(whole);
	layout_free(layout);
}

TEST(a_function_studied_alone_has_the_same_ways_in)
{
	Dl_info libc;

	ck_assert(dladdr(stdin, &libc));
	compare_studies(libc.dli_fname, 150);
	compare_studies("/proc/self/exe", 100);
}
