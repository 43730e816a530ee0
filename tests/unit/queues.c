/* Two stages and a queue, as the controller sees them. */
#include "lib/control/queues.h"
#include "tests/unit/suites.h"

enum { FIRST, SECOND, VISITS = 8, CREDIT_OF_A_TRIAL = 7000 };

static struct queues queues;
static struct traffic total;

/* Eight visits pass. All figures are for one of them. */
static const struct traffic *pass(double time, struct kind_traffic first,
				  struct kind_traffic second)
{
	const struct kind_traffic stages[] = { first, second };

	total.time += VISITS * time;
	total.visits += VISITS;
	for (int kind = FIRST; kind <= SECOND; kind++) {
		total.kinds[kind].work += VISITS * stages[kind].work;
		total.kinds[kind].waits += VISITS * stages[kind].waits;
		total.kinds[kind].threads = stages[kind].threads;
	}
	return &total;
}

static struct kind_traffic busy(double work)
{
	return (struct kind_traffic){ work, 0, 1 };
}

static struct kind_traffic waiting(double work)
{
	return (struct kind_traffic){ work, 1, 1 };
}

static void begin(void)
{
	queues_begin(&queues, &total, &total);
}

static void start_with_baseline(double time, struct kind_traffic first, struct kind_traffic second)
{
	queues_clear(&queues);
	begin();
	queues_note_baseline(&queues, pass(time, first, second));
	total.credited += CREDIT_OF_A_TRIAL;
	begin();
}

TEST(a_baseline_waits_until_a_backlog_is_worked_off)
{
	start_with_baseline(1000, busy(1000), waiting(750));
	for (int look = 0; look < 3; look++)
		ck_assert(!queues_settled_since_trial(&queues, pass(750, busy(750), busy(750))));
	ck_assert(!queues_settled_since_trial(&queues, pass(1000, busy(1000), waiting(750))));
	ck_assert(queues_settled_since_trial(&queues, pass(1000, busy(1000), waiting(750))));
}

TEST(the_first_baseline_waits_out_a_backlog_from_the_start)
{
	queues_clear(&queues);
	begin();
	for (int look = 0; look < 20; look++)
		ck_assert(!queues_settled_since_trial(&queues, pass(750, busy(750), busy(750))));
	ck_assert(!queues_settled_since_trial(&queues, pass(1000, busy(1000), waiting(750))));
	ck_assert(queues_settled_since_trial(&queues, pass(1000, busy(1000), waiting(750))));
}

TEST(stages_that_never_wait_delay_only_the_start_even_if_no_baseline_ends)
{
	const double gap = 1e6;
	int unsettled = 0;

	queues_clear(&queues);
	for (int execution = 0; execution < 100; execution++) {
		begin();
		unsettled += !queues_settled_since_trial(&queues, pass(gap, busy(gap), busy(gap)));
	}
	ck_assert_int_eq(unsettled, 500 / VISITS);
}

TEST(stages_that_never_wait_do_not_delay_a_start_with_slow_visits)
{
	const double gap = 1e8;

	queues_clear(&queues);
	begin();
	ck_assert(queues_settled_since_trial(&queues, pass(gap, busy(gap), busy(gap))));
}

TEST(a_baseline_does_not_wait_out_a_burst_that_no_trial_could_cause)
{
	start_with_baseline(1000, busy(1000), waiting(400));
	ck_assert(!queues_settled_since_trial(&queues, pass(400, busy(400), busy(400))));
	ck_assert(queues_settled_since_trial(&queues, pass(400, busy(400), busy(400))));
}

TEST(a_baseline_does_not_wait_for_a_slow_moment_or_for_a_sleeper)
{
	start_with_baseline(1000, busy(1000), waiting(750));
	ck_assert(queues_settled_since_trial(&queues, pass(800, busy(800), waiting(600))));
	begin();
	ck_assert(queues_settled_since_trial(&queues, pass(800, busy(800), busy(0))));
}

TEST(a_baseline_does_not_wait_for_a_queue_to_fill_again)
{
	start_with_baseline(1000, waiting(750), busy(1000));
	ck_assert(!queues_settled_since_trial(&queues, pass(1000, busy(1000), busy(1000))));
	ck_assert(queues_settled_since_trial(&queues, pass(1000, busy(1000), busy(1000))));
}

TEST(a_trial_waits_until_a_full_queue_is_used_up)
{
	start_with_baseline(1000, waiting(750), busy(1000));
	/* The queue stays short of full from then on, so the first stage never waits again. */
	for (int pair = 0; pair < 30; pair++) {
		ck_assert(!queues_settled_in_trial(&queues, pass(500, busy(500), busy(1000))));
		ck_assert(!queues_settled_in_trial(&queues, pass(500, busy(500), busy(1000))));
		ck_assert(!queues_settled_in_trial(&queues, pass(700, busy(700), waiting(1000))));
		ck_assert(queues_settled_in_trial(&queues, pass(700, busy(700), waiting(1000))));
		begin();
		queues_note_baseline(&queues, pass(1000, busy(1000), busy(1000)));
		begin();
	}
}

TEST(a_thread_that_waited_once_draws_out_only_one_trial)
{
	int looks = 1;

	start_with_baseline(1000, waiting(750), busy(1000));
	while (looks < 100 && !queues_settled_in_trial(&queues, pass(500, busy(500), busy(1000))))
		looks++;
	ck_assert_int_eq(looks, 40);
	begin();
	ck_assert(queues_settled_in_trial(&queues, pass(500, busy(500), busy(1000))));
}

TEST(a_trial_does_not_wait_if_its_rate_can_last)
{
	const struct kind_traffic pool = { 750, 0, 2 };

	start_with_baseline(1000, waiting(750), busy(1000));
	ck_assert(queues_settled_in_trial(&queues, pass(800, busy(800), busy(1000))));
	begin();
	ck_assert(queues_settled_in_trial(&queues, pass(500, pool, busy(1000))));
	/* A thread that has never waited may have nothing to do with the visits. */
	start_with_baseline(1000, busy(1000), busy(1000));
	ck_assert(queues_settled_in_trial(&queues, pass(500, busy(500), busy(1000))));
}

TEST(a_trial_does_not_wait_for_the_stage_that_it_speeds_up)
{
	start_with_baseline(1000, waiting(800), waiting(200));
	ck_assert(!queues_settled_in_trial(&queues, pass(600, waiting(800), waiting(200))));
	ck_assert(queues_settled_in_trial(&queues, pass(600, waiting(800), waiting(200))));
}
