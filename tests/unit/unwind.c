/* The runtime's unwinder, held against libgcc's. */
#include "tests/unit/suites.h"

#include "runtime/glibc/modules.h"
#include "runtime/signal/cfi.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/state.h"
#include "runtime/signal/unwind.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/mman.h>

static coz_place frames[COZ_MAX_FRAMES];
static struct coz_process process;
static uint32_t depth;
static void *expected[COZ_MAX_FRAMES];
static int expected_depth;

static int survey(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	module_survey(module, &(struct module_extent){ 0 });
	return 0;
}

static void pretend_to_be_profiled(void)
{
	runtime.shared = mmap(NULL, sizeof *runtime.shared, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	runtime.process = &process;
	dl_iterate_phdr(survey, NULL);
}

static void take_both_stacks(int number)
{
	struct registers registers = { 0 };

	(void)number;
	arch_registers_here(registers.value);
	depth = unwind(&registers, frames);
	expected_depth = backtrace(expected, COZ_MAX_FRAMES);
}

static int compare_in_a_signal(const void *a, const void *b)
{
	raise(SIGUSR1);
	return a != b;
}

/* This program is the runtime here, so only libc's frames are reported. */
TEST(stacks_match_libgccs_through_libc_and_a_signal_frame)
{
	char pair[2] = "ba";
	uint32_t matched = 0;

	pretend_to_be_profiled();
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = take_both_stacks }, NULL);
	qsort(pair, 2, 1, compare_in_a_signal);
	for (int i = 0; i < expected_depth && matched < depth; i++) {
		struct dl_find_object found;

		if (_dl_find_object(expected[i], &found) == 0)
			matched += (uintptr_t)expected[i] - found.dlfo_link_map->l_addr -
					   coz_place_address(frames[matched]) <=
				   1;
	}
	ck_assert_uint_ge(depth, 6);
	ck_assert_uint_eq(matched, depth);
}

TEST(a_wild_stack_pointer_ends_the_walk)
{
	static const uint64_t wild[] = { 0, 8, 0xdead0000, 0x7ffffffff000, UINT64_MAX - 3 };

	pretend_to_be_profiled();
	for (size_t i = 0; i < COUNT_OF(wild); i++) {
		struct registers registers = { 0 };

		registers.value[ARCH_PC] = (uintptr_t)dlsym(RTLD_DEFAULT, "getppid");
		registers.value[ARCH_SP] = wild[i];
		ck_assert_uint_eq(unwind(&registers, frames), 1);
	}
}

TEST(a_word_that_runs_off_its_page_is_not_read)
{
	const size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct memory_reader memory = { 0 };
	uint64_t word;

	mprotect(pages + page, page, PROT_NONE);
	ck_assert(memory_read_word(&memory, (uintptr_t)pages + page - 8, &word));
	ck_assert(!memory_read_word(&memory, (uintptr_t)pages + page - 7, &word));
}

TEST(the_expression_of_a_plt_stub_finds_the_frame)
{
	/* sp + 8 + ((pc & 15) >= 11) * 8, with those two as registers 7 and 16. */
	static const uint8_t program[] = { 0x77, 8,    0x80, 0,	   0x3f, 0x1a,
					   0x3b, 0x2a, 0x33, 0x24, 0x22 };
	struct registers registers = { .value[7] = 1000, .value[16] = 0x40100b };
	uint64_t frame = 0;

	ck_assert(cfi_evaluate((struct cursor){ program, program + sizeof program, false },
			       &registers, &(struct memory_reader){ 0 }, &frame));
	ck_assert_uint_eq(frame, 1016);
}
