#include "tests/unit/suites.h"

#include "lib/base/random.h"
#include "lib/control/condition.h"
#include "runtime/signal/condition.h"

#include <sys/mman.h>

static const char listing[] =
	"Scope: 0x10\nReg mask: 00\n  0  const8 0\n  2  end\n"
	"Scope: 0x1149\nReg mask: 20\n"
	"  0  reg 5\n  3  ref32\n  4  ext 32\n  6  const16 200\n  9  equal\n"
	" 10  if_goto 18\n 13  const8 0\n 15  goto 20\n 18  const8 1\n 20  end\n";

TEST(a_listing_is_read_for_its_own_address_and_runs)
{
	AUTO_FREE operation_list operations = { 0 };
	int status = 200;
	uint64_t registers[COZ_REGISTERS] = { [5] = (uintptr_t)&status };

	expect_success(condition_read(listing, 0x1149, &operations));
	for (int is_alone = 0; is_alone < 2; is_alone++) {
		const struct safe_memory safe = { .is_alone = is_alone };

		registers[5] = (uintptr_t)&status;
		status = 200;
		ck_assert_int_eq(condition_evaluate(operations.items, operations.count, registers,
						    &safe, &(uint64_t){ 0 }),
				 TRUTH_TRUE);
		status = -200;
		ck_assert_int_eq(condition_evaluate(operations.items, operations.count, registers,
						    &safe, &(uint64_t){ 0 }),
				 TRUTH_FALSE);
		registers[5] = 8;
		ck_assert_int_eq(condition_evaluate(operations.items, operations.count, registers,
						    &safe, &(uint64_t){ 0 }),
				 TRUTH_FAILED);
	}
}

TEST(what_the_runtime_cannot_do_is_refused)
{
	static const char *const cases[][2] = {
		{ "Scope: 0x1\n 0  getv 1\n", "variable of GDB's" },
		{ "Scope: 0x1\n 0  reg 40\n", "vector or segment register" },
		{ "Scope: 0x1\n 0  goto 0\n", "a loop" },
		{ "Scope: 0x2\n 0  end\n", "did not compile" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE operation_list operations = { 0 };

		expect_error(condition_read(cases[i][0], 1, &operations), cases[i][1]);
	}
}

static uint64_t awkward_value(struct random *random, const char *pages)
{
	const uint64_t values[] = { 0,
				    1,
				    2,
				    4,
				    8,
				    32,
				    63,
				    64,
				    -1,
				    INT64_MIN,
				    random_next(random),
				    random_next(random) % 24,
				    (uintptr_t)pages + 4088 + random_next(random) % 16 };

	return values[random_next(random) % COUNT_OF(values)];
}

TEST(random_programs_end_without_a_fault)
{
	char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct random random = { 1 };
	int outcomes[3] = { 0 };

	mprotect(pages + 4096, 4096, PROT_NONE);
	for (int i = 0; i < 200000; i++) {
		const struct safe_memory safe = {
			.data = { (uintptr_t)pages, (uintptr_t)pages + 4096 }, .is_alone = i % 2
		};
		struct coz_operation operations[48];
		const uint64_t registers[COZ_REGISTERS] = { awkward_value(&random, pages) };
		const uint32_t count = 1 + random_next(&random) % COUNT_OF(operations);

		for (uint32_t j = 0; j < count; j++)
			operations[j] =
				(struct coz_operation){ random_next(&random) % 2 ?
								COZ_OP_CONST :
								random_next(&random) %
									(COZ_OPERATION_CODES + 1),
							awkward_value(&random, pages) };
		outcomes[condition_evaluate(operations, count, registers, &safe,
					    &(uint64_t){ 0 })]++;
	}
	ck_assert(outcomes[TRUTH_FALSE] > 100 && outcomes[TRUTH_TRUE] > 100 &&
		  outcomes[TRUTH_FAILED] > 100);
}

TEST(arithmetic_is_that_of_c)
{
	struct random random = { 2 };

	for (int i = 0; i < 2000; i++) {
		const int64_t a = (int64_t)random_next(&random),
			      b = (int64_t)random_next(&random) >> i % 60 | 2;
		const uint64_t x = a, y = b;
		const uint64_t expected[] = { x + y,	   x - y,	x * y, a / b,
					      x / y,	   a % b,	x % y, x << y % 64,
					      a >> y % 64, x >> y % 64, x & y, x | y,
					      x ^ y,	   x == y,	a < b, x < y };

		for (uint64_t code = COZ_OP_ADD; code < COZ_OPERATION_CODES; code++) {
			const bool shifts = code >= COZ_OP_LSH && code <= COZ_OP_RSH_UNSIGNED;
			const struct coz_operation operations[] = {
				{ COZ_OP_CONST, shifts ? y % 64 : y },
				{ COZ_OP_CONST, x },
				{ COZ_OP_SWAP, 0 },
				{ code, 0 },
				{ COZ_OP_CONST, expected[code - COZ_OP_ADD] },
				{ COZ_OP_EQUAL, 0 },
				{ COZ_OP_END, 0 },
			};

			ck_assert_int_eq(condition_evaluate(operations, COUNT_OF(operations),
							    (uint64_t[COZ_REGISTERS]){ 0 },
							    &(struct safe_memory){ 0 },
							    &(uint64_t){ 0 }),
					 TRUTH_TRUE);
		}
	}
}
