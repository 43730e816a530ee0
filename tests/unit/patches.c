/* Random code is run as it is and then patched, and must not tell the difference. */
#include "tests/unit/suites.h"

#include "lib/arch/trampoline.h"
#include "runtime/arch.h"
#include "tests/unit/random_code.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { ARENA = 0x4000, POINTS = 8 };
enum { WIDE = COZ_PATCH_CALL + 1, FAKED_CALL, FORMS };

static volatile int trap_hits;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	trap_hits = trap_hits + 1;
	arch_set_pc(context, arch_pc(context) - ARCH_PAST_TRAP);

	uint8_t *at = (uint8_t *)arch_pc(context);

	arch_write_code(at, at + SIZE, COZ_TRAP_SIZE, true);
}

/* The code only runs forwards, so one breakpoint tells whether a place is reached. */
static int count_by_breakpoint(struct program *program, uint32_t address, uint64_t seed)
{
	uint8_t *at = program->memory + address;

	memcpy(at + SIZE, at, COZ_TRAP_SIZE);
	arch_write_code(at, (const uint8_t *)COZ_TRAP, COZ_TRAP_SIZE, true);
	trap_hits = 0;
	program_run(program, seed);
	arch_write_code(at, at + SIZE, COZ_TRAP_SIZE, true);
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
	arch_publish_code(program->memory + ARENA + offset, patch.code_size);
	arch_write_code(program->memory + patch.address, site,
			window->span.end - window->span.begin, true);
}

/* Returns how many of the points got a patch. */
static int check_program(struct program *program, struct random *random, int *forms)
{
	static __thread uint64_t no_offset;
	static struct coz_counter counters[POINTS];
	const uint64_t seed = random_next(random);
	struct code_bytes segment = { program->memory, 0, program->size };
	struct span whole = { 0, program->size }, function = { 0, program->function_size };
	const struct layout layout = {
		{ &segment, 1, 1 }, { &whole, 1, 1 }, { &function, 1, 1 }, .is_relocatable = true
	};
	struct code_map *map = code_map_create(&layout);
	const struct state expected = program_run(program, seed);
	AUTO_FREE window_list windows = { 0 };
	struct deed deeds[POINTS];
	int visits[POINTS], count = 0;

	code_map_study(map, 0);
	for (uint64_t at = random_next(random) % 8; at <= LENGTH && count < POINTS;
	     at += 1 + random_next(random) % 8) {
		deeds[count] = (struct deed){ .index = count, .red_zone = COZ_RED_ZONE };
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
		forms[window->fakes_call ? FAKED_CALL : window->is_wide ? WIDE : window->form]++;
	}

	const struct state patched = program_run(program, seed);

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
	int forms[FORMS] = { 0 }, patched = 0;

	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
	sigaction(
		SIGTRAP,
		&(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK },
		NULL);
	for (int i = 0; i < 3000; i++) {
		program_generate(&program, &random);
		arch_publish_code(program.memory, DATA);
		patched += check_program(&program, &random, forms);
	}
	ck_assert_int_gt(patched, 15000);
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		ck_assert(forms[i] > 100 || (i == WIDE && COZ_BRANCH_SIZE == sizeof COZ_TRAP - 1));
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

TEST(system_calls_have_the_kinds_that_their_numbers_here_say)
{
	static const long waits[] = { SYS_ppoll,	   SYS_pselect6,       SYS_epoll_pwait,
				      SYS_epoll_pwait2,	   SYS_nanosleep,      SYS_clock_nanosleep,
				      SYS_restart_syscall, SYS_rt_sigsuspend,  SYS_rt_sigtimedwait,
				      SYS_wait4,	   SYS_waitid,	       SYS_accept,
				      SYS_accept4,	   SYS_recvfrom,       SYS_recvmsg,
				      SYS_recvmmsg,	   SYS_io_uring_enter, SYS_semop,
				      SYS_semtimedop,	   SYS_msgrcv,	       SYS_flock };
	const struct architecture *native = architecture_native();

	for (size_t i = 0; i < COUNT_OF(waits); i++)
		ck_assert_int_eq(native->kind_of_call(waits[i]), CALL_WAIT);
	ck_assert_int_eq(native->kind_of_call(SYS_futex), CALL_FUTEX);
	ck_assert_int_eq(native->kind_of_call(SYS_read), CALL_READ);
	ck_assert_int_eq(native->kind_of_call(SYS_readv), CALL_READ);
	ck_assert_int_eq(native->kind_of_call(SYS_mmap), CALL_OTHER);
}
