#include "runtime/clock/steps.h"
#include "tests/unit/suites.h"

enum { ROUNDS = 40000, ROUNDS_PER_CHORE = 20, SITE = 4096 };

#define PERIOD MICROSECONDS(1999)

enum { ROUTINE = 10, CHORE = 20 };

static struct coz_plan plan;

static void select_code(coz_place place)
{
	struct coz_selection *selection = &plan.selections[++plan.selection % 2];

	runtime.plan = &plan;
	plan.period = PERIOD;
	selection->thread_kinds = selection->sample_kinds = 1;
	selection->code.is_required = true;
	selection->code.count = 1;
	selection->code.ranges[0] = (struct coz_range){ place, place + 1 };
}

static void sample_at(struct thread *thread, coz_place place, uint64_t unaccounted)
{
	step_note_signal(thread, unaccounted, 0);
	step_add_sample(thread, (struct step_sample){ &place, 1, .weight = PERIOD });
}

/* The credit of the rounds with a chore, and of those without, over all the time of the chores. */
static void credit_chores(uint64_t routine, uint64_t chore, double *with, double *without)
{
	struct thread thread = { 0 };
	const uint64_t all_chores = chore * ROUNDS / ROUNDS_PER_CHORE;
	uint64_t now = 0, next_sample = PERIOD;

	select_code(CHORE);
	for (int round = 1; round <= ROUNDS; round++) {
		const bool has_chore = round % ROUNDS_PER_CHORE == 0;
		const uint64_t began = now, end = now + routine + (has_chore ? chore : 0);
		uint64_t credit = 0;

		thread.wall_mark = now;
		step_begin(&thread, SITE);
		for (; next_sample < end; now = next_sample, next_sample += PERIOD) {
			sample_at(&thread, next_sample - began > routine ? CHORE : ROUTINE,
				  next_sample - now);
			credit += step_selected_time(&thread, next_sample - now, next_sample);
		}
		credit += step_selected_time(&thread, end - now, end);
		now = end;
		*(has_chore ? with : without) += (double)credit / (double)all_chores;
	}
}

static void expect_credit_for_chores(uint64_t routine, uint64_t chore)
{
	double with = 0, without = 0;

	credit_chores(routine, chore, &with, &without);
	ck_assert_double_eq_tol(with + without, 1, 0.05);
	ck_assert_double_lt(without, 0.03);
}

TEST(a_long_chore_keeps_its_credit)
{
	expect_credit_for_chores(MICROSECONDS(1000), MICROSECONDS(24000));
}

TEST(so_does_a_chore_that_is_shorter_than_a_period)
{
	expect_credit_for_chores(MICROSECONDS(25), MICROSECONDS(600));
}

TEST(and_one_that_has_little_of_the_time)
{
	expect_credit_for_chores(MICROSECONDS(100), MICROSECONDS(400));
}

TEST(a_new_selection_is_credited_to_its_own_step_from_the_start)
{
	struct thread thread = { 0 };

	select_code(0);
	for (int round = 0; round < 10 * PAST_SAMPLES; round++) {
		step_begin(&thread, SITE + round % 2);
		sample_at(&thread, round % 2 ? CHORE : ROUTINE, 0);
	}
	select_code(CHORE);
	steps_recall(&thread);
	step_begin(&thread, SITE);
	ck_assert_uint_eq(step_selected_time(&thread, 1000, 0), 0);
	step_begin(&thread, SITE + 1);
	ck_assert_uint_eq(step_selected_time(&thread, 1000, 0), 1000);
}

TEST(steps_that_are_all_just_long_get_all_of_their_credit)
{
	enum { STEPS_IN_ALL = 400, SELECTED_FROM = 360 };
	const uint64_t length = 23 * PERIOD / 10;
	struct thread thread = { 0 };
	uint64_t now = 0, next_sample = PERIOD, credit = 0;

	select_code(0);
	for (int round = 0; round < STEPS_IN_ALL; round++) {
		const uint64_t end = now + length;

		if (round == SELECTED_FROM)
			select_code(CHORE);
		steps_recall(&thread);
		thread.wall_mark = now;
		step_begin(&thread, SITE);
		for (; next_sample < end; now = next_sample, next_sample += PERIOD) {
			sample_at(&thread, CHORE, next_sample - now);
			credit += step_selected_time(&thread, next_sample - now, next_sample);
		}
		credit += step_selected_time(&thread, end - now, end);
		now = end;
	}
	ck_assert_double_eq_tol((double)credit / (double)length, STEPS_IN_ALL - SELECTED_FROM, 1);
}

TEST(deep_stacks_push_older_samples_out_whole)
{
	struct history history = { 0 };
	coz_place frames[COZ_MAX_FRAMES - 1];

	for (uint32_t round = 1; round <= 100; round++) {
		for (size_t i = 0; i < COUNT_OF(frames); i++)
			frames[i] = round;
		history_add(&history, round,
			    (struct step_sample){ frames, .depth = COUNT_OF(frames) });
	}
	ck_assert_ptr_null(history_at(&history, 8));
	for (uint32_t age = 0; age < 7; age++) {
		const struct past_sample *past = history_at(&history, age);

		ck_assert_uint_eq(past->site, 100 - age);
		ck_assert_uint_eq(past->sample.frames[0], 100 - age);
		ck_assert_uint_eq(past->sample.frames[COUNT_OF(frames) - 1], 100 - age);
	}
}
