#include "runtime/clock/steps.h"
#include "tests/unit/suites.h"

enum { ROUNDS = 40000, ROUNDS_PER_CHORE = 20, SITE = 4096 };

#define PERIOD MICROSECONDS(1999)

/* The credit of the rounds with a chore, and of those without, over all the time of the chores. */
static void credit_chores(uint64_t routine, double *with, double *without)
{
	static struct coz_plan plan = { .period = PERIOD, .selection = 1 };
	struct thread thread = { 0 };
	const uint64_t chore = 24 * routine, all_chores = chore * ROUNDS / ROUNDS_PER_CHORE;
	uint64_t now = 0, next_sample = PERIOD;

	runtime.plan = &plan;
	for (int round = 1; round <= ROUNDS; round++) {
		const bool has_chore = round % ROUNDS_PER_CHORE == 0;
		const uint64_t began = now, end = now + routine + (has_chore ? chore : 0);
		uint64_t credit = 0;

		thread.wall_mark = now;
		step_begin(&thread, SITE);
		for (; next_sample < end; now = next_sample, next_sample += PERIOD) {
			step_add_sample(&thread, PERIOD, next_sample - began > routine, false,
					next_sample - now);
			credit += step_selected_time(&thread, next_sample - now, next_sample);
		}
		credit += step_selected_time(&thread, end - now, end);
		now = end;
		*(has_chore ? with : without) += (double)credit / (double)all_chores;
	}
}

static void expect_credit_for_chores(uint64_t routine)
{
	double with = 0, without = 0;

	credit_chores(routine, &with, &without);
	ck_assert_double_eq_tol(with + without, 1, 0.05);
	ck_assert_double_lt(without, 0.1);
}

TEST(a_long_chore_keeps_its_credit)
{
	expect_credit_for_chores(MICROSECONDS(1000));
}

TEST(so_does_a_chore_that_is_shorter_than_a_period)
{
	expect_credit_for_chores(MICROSECONDS(25));
}
