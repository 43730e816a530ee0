/* A saturated server under --max-slowdown 1.05, with sampling but no pauses. */
#include "lib/control/budget.h"
#include "lib/base/clock.h"
#include "tests/unit/suites.h"

/* The share of its visits that it loses in a minute, if it loses `cost` while sampling is on. */
static double loss_with(double cost)
{
	enum { STEPS = 6000, VISITS_IN_A_STEP = 1000 };
	static struct coz_shared shared;
	static struct coz_plan plan;
	const struct segment segment = { .shared = &shared, .plan = &plan };
	const struct options options = { .max_slowdown = 1.05 };
	struct budget budget;
	uint64_t now = SECOND;
	double visits = 0;

	budget_restart(&budget, &segment, now);
	for (int step = 0; step < STEPS; step++) {
		now += 10 * MILLISECOND;
		visits += VISITS_IN_A_STEP * (plan.resting ? 1 : 1 - cost);
		budget_note_visits(&budget, (uint64_t)visits);
		budget_ration(&budget, &segment, &options, now);
	}
	return 1 - visits / (STEPS * VISITS_IN_A_STEP);
}

TEST(sampling_that_costs_as_expected_takes_half_of_a_tight_limit)
{
	ck_assert_double_eq_tol(loss_with(0.1), 0.024, 0.002);
}

TEST(sampling_that_costs_far_more_still_keeps_within_the_limit)
{
	ck_assert_double_eq_tol(loss_with(0.4), 0.034, 0.004);
}
