#include "tests/unit/suites.h"

#include "runtime/clock/ledger.h"
#include "tests/unit/simulator.h"

/* In points of gain. */
#define TOLERANCE 1.5

static void check_at_every_grain(const struct scenario *scenario, double least, double most)
{
	static const uint64_t steps[] = { 5000, 40000, 400000, 3000000 };

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		double gains[SLOWED_BY_LEDGER + 1];
		const double before = simulate(scenario, steps[i], AS_IT_IS);

		for (enum manner manner = REALLY_FASTER; manner <= SLOWED_BY_LEDGER; manner++)
			gains[manner] = 100 * (1 - simulate(scenario, steps[i], manner) / before);
		ck_assert_double_ge(gains[REALLY_FASTER], least);
		ck_assert_double_le(gains[REALLY_FASTER], most);
		ck_assert_double_eq_tol(gains[VIRTUALLY_FASTER], gains[REALLY_FASTER], TOLERANCE);
		ck_assert_double_eq_tol(gains[SLOWED_BY_LEDGER], gains[REALLY_SLOWER], TOLERANCE);
	}
}

/* clang-format off */
#define CLIENT(core, pair) \
	{ core, { { WORK, 70 }, { POST, 2 * (pair) }, { WAIT, 2 * (pair) + 1 }, { VISIT, 0 } } }
#define SERVER(core, pair) \
	{ core, { { WAIT, 2 * (pair) }, { SELECTED_WORK, 100 }, { WORK, 40 }, { POST, 2 * (pair) + 1 } } }
#define HALF(core, verb, length, last) \
	{ core, { { verb, length }, { POST, core }, { WAIT, 1 - (core) }, { last, 0 } } }
#define LOCKER(core, outside, inside) \
	{ core, { { outside, 40 }, { WAIT, 0 }, { inside, 100 }, { POST, 0 }, { VISIT, 0 } } }
#define PRODUCER(core, verb, length) { core, { { verb, length }, { WAIT, 0 }, { POST, 1 } } }
#define CONSUMER(core, verb, length) \
	{ core, { { WAIT, 1 }, { POST, 0 }, { verb, length }, { VISIT, 0 } } }
#define LONER(core) { core, { { WORK, 70 }, { SELECTED_WORK, 100 }, { VISIT, 0 } } }
/* clang-format on */

TEST(the_ledger_predicts_ping_pong)
{
	check_at_every_grain(&(struct scenario){ .threads = { CLIENT(0, 0), SERVER(1, 0) } }, 10,
			     30);
	check_at_every_grain(&(struct scenario){ .threads = { CLIENT(0, 0), SERVER(0, 0) } }, 10,
			     30);
}

TEST(the_ledger_predicts_both_halves_at_a_barrier)
{
	check_at_every_grain(&(struct scenario){ .threads = { HALF(0, SELECTED_WORK, 100, VISIT),
							      HALF(1, WORK, 65, AGAIN) } },
			     15, 40);
	check_at_every_grain(&(struct scenario){ .threads = { HALF(0, WORK, 100, VISIT),
							      HALF(1, SELECTED_WORK, 65, AGAIN) } },
			     -1, 20);
}

TEST(the_ledger_predicts_inside_and_outside_a_lock)
{
	check_at_every_grain(
		&(struct scenario){
			{ LOCKER(0, WORK, SELECTED_WORK), LOCKER(1, WORK, SELECTED_WORK) }, { 1 } },
		25, 52);
	check_at_every_grain(
		&(struct scenario){
			{ LOCKER(0, SELECTED_WORK, WORK), LOCKER(1, SELECTED_WORK, WORK) }, { 1 } },
		-1, 1);
}

TEST(the_ledger_predicts_both_ends_of_a_queue)
{
	check_at_every_grain(
		&(struct scenario){ { PRODUCER(0, WORK, 70), CONSUMER(1, SELECTED_WORK, 100) },
				    { 4 } },
		25, 35);
	check_at_every_grain(
		&(struct scenario){ { PRODUCER(0, SELECTED_WORK, 70), CONSUMER(1, WORK, 100) },
				    { 4 } },
		-1, 1);
}

TEST(the_ledger_predicts_a_pool_on_too_few_cores)
{
	check_at_every_grain(
		&(struct scenario){ .threads = { CLIENT(0, 0), SERVER(1, 0), CLIENT(1, 1),
						 SERVER(0, 1), CLIENT(0, 2), SERVER(0, 2),
						 CLIENT(0, 3), SERVER(1, 3), CLIENT(1, 4),
						 SERVER(1, 4) } },
		15, 35);
	check_at_every_grain(&(struct scenario){ .threads = { LONER(0), LONER(0), LONER(0),
							      LONER(1), LONER(1) } },
			     25, 35);
}

TEST(a_thread_that_has_just_spun_pays_no_forecast)
{
	_Atomic uint64_t total = 0;
	struct coz_forecast forecasts[COZ_FORECASTS] = { 0 };
	struct coz_core core = { 0 };
	struct account worker = { 0 }, sleeper = { 0 }, spinner = { 0 };
	struct ledger ledger = { &total, forecasts, .core = &core, .speedup = 50,
				 .collects = true };

	ledger_forecast(&worker, &ledger, (struct outlook){ 1, 1, 0 }, 4000000);
	ledger_spun(&spinner, &ledger, 0, 0);
	ledger.now = 1000000;
	ck_assert_uint_eq(ledger_debt(&sleeper, &ledger), 500000);
	ck_assert_uint_eq(ledger_debt(&spinner, &ledger), 0);
	ledger_earn(&worker, &ledger, 1000000);
	ck_assert_uint_eq(ledger_debt(&spinner, &ledger), 500000);
}
