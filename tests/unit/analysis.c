/* The statistics, on simulated experiments. */
#include "tests/unit/suites.h"

#include "lib/analysis/analysis.h"
#include "lib/base/random.h"
#include "lib/base/text.h"

#include <math.h>

#define VISIT 1e6
enum { VISITS = 100, WORLDS = 200 };

struct world {
	struct profile profile;
	struct run *run;
	struct random random;
	double noise;	 /* relative, in each experiment */
	double drift;	 /* how much slower each experiment makes the machine */
	double outliers; /* the chance that an experiment takes five times as long */
	double pace;
};

static void begin_world(struct world *world, uint64_t seed)
{
	world->random.state = seed;
	world->pace = 1;
	world->run = profile_run(&world->profile, name_of("0123456789abcdef"));
	world->run->duration = 10000000000;
}

static void end_world(struct world *world)
{
	profile_clear(&world->profile);
}

static struct subject *line(struct world *world, int number)
{
	AUTO_FREE char *location = text_format("a.c:%d", number);

	return profile_subject(&world->profile, name_of(location), NULL, SUBJECT_LINE);
}

/* The line takes `share` of the time, and other threads pay for its speedup. */
static void add_experiment(struct world *world, int number, double speedup, double share,
			   double gain)
{
	struct profile *profile = &world->profile;
	const double usual = VISITS * VISIT * (world->pace *= 1 + world->drift);
	const double luck = (1 + world->noise * random_normal(&world->random)) *
			    (random_fraction(&world->random) < world->outliers ? 5 : 1);
	const uint64_t delay = (uint64_t)(usual * speedup * share);

	PUSH(&profile->experiments,
	     (struct experiment){ .subject = line(world, number)->index,
				  .first_measurement = profile->measurements.count,
				  .measurement_count = 1,
				  .speedup = speedup,
				  .duration = (uint64_t)(usual * luck * (1 - gain)),
				  .delay = delay,
				  .credited = delay,
				  .paused = delay,
				  .selected_samples = 20,
				  .selected_time = (uint64_t)(usual * share) });
	PUSH(&profile->measurements,
	     (struct measurement){ profile_point(profile, name_of("p"), POINT_THROUGHPUT)->index,
				   true, .visits = VISITS });
}

static void test_line(struct world *world, int number, int trials, double slope, double knee)
{
	for (int i = 0; i < trials; i++) {
		const double speedup = 0.25 * (1 + i % 4);

		add_experiment(world, number, 0, 0.5, 0);
		add_experiment(world, number, speedup, 0.5, slope * fmin(speedup, knee));
	}
}

#define ANALYSE(world)       \
	AUTO(analysis_clear) \
	struct analysis analysis = analyse(&(world).profile, (struct analysis_options){ 0 })

/* In how many worlds the interval holds the true slope, and the true gain at 50%. */
struct held {
	int slopes, gains;
};

static struct held count_held(struct world like, int trials, double slope, double knee)
{
	const double gain = slope * fmin(0.5, knee);
	struct held held = { 0 };

	for (int seed = 0; seed < WORLDS; seed++) {
		AUTO(end_world) struct world world = like;

		begin_world(&world, seed);
		test_line(&world, 1, trials, slope, knee);

		ANALYSE(world);
		const struct estimate found = analysis.results.items[0]->curve.slope;
		const struct estimate half = analysis.results.items[0]->curve.half;

		held.slopes += found.low <= slope && slope <= found.high;
		held.gains += half.low <= gain && gain <= half.high;
		ck_assert_double_lt(found.high - found.low, 2);
	}
	return held;
}

static enum verdict verdict_for(double slope, double noise, int trials)
{
	AUTO(end_world) struct world world = { .noise = noise };

	begin_world(&world, 1);
	test_line(&world, 1, trials, slope, 1);

	ANALYSE(world);
	return analysis.results.items[0]->verdict;
}

TEST(student_limits_match_the_tables)
{
	ck_assert_double_eq_tol(student_limit(0.05, 1), 12.706, 0.001);
	ck_assert_double_eq_tol(student_limit(0.05, 4), 2.776, 0.001);
	ck_assert_double_eq_tol(student_limit(0.001, 9), 4.781, 0.001);
	ck_assert_double_eq_tol(student_limit(0.05, 100000), 1.96, 0.015);
}

TEST(intervals_hold_the_slope_19_times_in_20_and_not_always)
{
	for (int trials = 4; trials <= 64; trials *= 4) {
		const int held = count_held((struct world){ .noise = 0.05 }, trials, 0.1, 1).slopes;

		ck_assert_int_ge(held, WORLDS * 90 / 100);
		ck_assert_int_lt(held, WORLDS);
	}
}

TEST(intervals_hold_the_gain_even_where_noise_half_hides_a_knee)
{
	for (int percent = 4; percent <= 12; percent += 4) {
		const struct world like = { .noise = percent / 100.0 };

		ck_assert_int_ge(count_held(like, 32, 0.6, 0.3).gains, WORLDS * 90 / 100);
		ck_assert_int_ge(count_held(like, 32, 0.4, 0.5).gains, WORLDS * 90 / 100);
		ck_assert_int_ge(count_held(like, 32, 0.35, 1).gains, WORLDS * 90 / 100);
	}
}

TEST(drift_cancels)
{
	ck_assert_int_ge(
		count_held((struct world){ .noise = 0.03, .drift = 0.02 }, 40, 0.3, 1).slopes,
		WORLDS * 90 / 100);
}

TEST(outliers_do_not_decide)
{
	int close = 0;

	for (int seed = 0; seed < WORLDS; seed++) {
		AUTO(end_world) struct world world = { .noise = 0.03, .outliers = 0.03 };

		begin_world(&world, seed);
		test_line(&world, 1, 40, 0.3, 1);

		ANALYSE(world);
		close += fabs(analysis.results.items[0]->curve.half.value - 0.15) < 0.03 &&
			 analysis.results.items[0]->verdict == VERDICT_HELPS;
	}
	ck_assert_int_ge(close, WORLDS * 90 / 100);
}

TEST(among_200_useless_lines_none_helps_by_chance)
{
	int misled = 0;

	for (int seed = 0; seed < 40; seed++) {
		AUTO(end_world) struct world world = { .noise = 0.05 };

		begin_world(&world, seed);
		for (int number = 1; number <= 200; number++)
			test_line(&world, number, 6, 0, 1);
		test_line(&world, 999, 16, 0.4, 1);

		ANALYSE(world);
		ck_assert_str_eq(analysis.results.items[0]->subject->location, "a.c:999");
		ck_assert_int_eq(analysis.results.items[0]->verdict, VERDICT_HELPS);
		for (size_t i = 1; i < analysis.results.count; i++)
			misled += analysis.results.items[i]->verdict == VERDICT_HELPS;
	}
	ck_assert_int_le(misled, 2);
}

TEST(each_verdict_needs_its_evidence)
{
	ck_assert_int_eq(verdict_for(0.3, 0.03, 20), VERDICT_HELPS);
	ck_assert_int_eq(verdict_for(-0.3, 0.03, 20), VERDICT_HURTS);
	ck_assert_int_eq(verdict_for(0, 0.01, 100), VERDICT_NO_EFFECT);
	ck_assert_int_eq(verdict_for(0, 0.1, 8), VERDICT_UNSURE);
	ck_assert_int_eq(verdict_for(0.9, 0.001, 2), VERDICT_UNSURE);
}

TEST(a_capped_curve_has_a_knee_and_a_straight_one_has_none)
{
	int found = 0, imagined = 0;

	for (int seed = 0; seed < 100; seed++) {
		AUTO(end_world) struct world world = { .noise = 0.02 };

		begin_world(&world, seed);
		test_line(&world, 1, 60, 0.8, 0.4);
		test_line(&world, 2, 60, 0.3, 1);

		ANALYSE(world);
		const struct curve *capped = &analysis.results.items[0]->curve;

		found += fabs(capped->knee - 0.4) < 0.06 && fabs(capped->slope.value - 0.8) < 0.08;
		imagined += !isnan(analysis.results.items[1]->curve.knee);
	}
	ck_assert_int_ge(found, 95);
	ck_assert_int_le(imagined, 5);
}

TEST(a_line_of_one_phase_is_scaled_by_that_phases_share)
{
	AUTO(end_world) struct world world = { .noise = 0.02 };

	begin_world(&world, 1);
	test_line(&world, 1, 40, 0.5, 1);
	/* It took half the time while it was tested, but an eighth of the whole run. */
	world.run->calm_duration = world.run->cpu = 8000000000;
	world.run->samples = 4000;
	profile_usage(&world.profile, world.run, line(&world, 1))->usage.calm = 1000000000;

	ANALYSE(world);
	ck_assert_double_eq_tol(analysis.results.items[0]->curve.slope.value, 0.125, 0.01);
}

static enum verdict verdict_when_idle(double response)
{
	AUTO(end_world) struct world world = { .noise = 0.02 };

	begin_world(&world, 1);
	test_line(&world, 1, 20, 0.5, 1);
	world.run->idle_share = 0.3;
	world.run->cpu = 7000000000;
	for (int i = 0; i < 10 && !isnan(response); i++)
		PUSH(&world.run->probes,
		     (struct probe){ 0.2, 0.2 * response + 0.02 * random_normal(&world.random) });

	ANALYSE(world);
	ck_assert(analysis.results.items[0]->is_upper_bound);
	return analysis.results.items[0]->verdict;
}

TEST(an_idle_server_helps_only_if_really_slowing_it_costs_throughput)
{
	ck_assert_int_eq(verdict_when_idle(NAN), VERDICT_UNSURE);
	ck_assert_int_eq(verdict_when_idle(0), VERDICT_UNSURE);
	ck_assert_int_eq(verdict_when_idle(1), VERDICT_HELPS);
}

TEST(latency_follows_littles_law)
{
	AUTO(profile_clear) struct profile profile = { 0 };

	expect_success(read_text(
		&profile, "experiment\tselected=a.c:1\tspeedup=0\tduration=1000\n"
			  "latency-point\tname=r\tarrivals=10\tdepartures=10\tdifference=4\n"
			  "experiment\tselected=a.c:1\tspeedup=0.5\tduration=2000\n"
			  "latency-point\tname=r\tarrivals=20\tdepartures=20\tdifference=3\n"));

	AUTO(analysis_clear)
	struct analysis analysis = analyse(&profile, (struct analysis_options){ 0 });

	ck_assert_double_eq_tol(analysis.results.items[0]->curve.half.value, 0.25, 1e-9);
}

TEST(a_lone_gain_beyond_a_lines_time_has_no_interval_and_ranks_last)
{
	AUTO(end_world) struct world world = { .noise = 0.01 };

	begin_world(&world, 1);
	test_line(&world, 1, 12, 0.2, 1);
	test_line(&world, 2, 1, 1, 1);
	test_line(&world, 3, 1, 1, 1);
	profile_usage(&world.profile, world.run, line(&world, 2))->usage.total =
		world.run->duration / 100;
	profile_usage(&world.profile, world.run, line(&world, 3))->usage.total =
		world.run->duration;

	ANALYSE(world);
	ck_assert_double_eq_tol(analysis.results.items[1]->curve.half.value, 0.5, 0.05);
	ck_assert_str_eq(analysis.results.items[2]->subject->location, "a.c:2");
	ck_assert_double_nan(analysis.results.items[2]->curve.half.low);
}

static double gain_limited_to_a_fifth(size_t tests, double doubt)
{
	struct result result = { .curve.half = { 0.3, 0.3 - doubt, 0.3 + doubt },
				 .experiments = tests };

	result_limit_inferred(&result, (struct possible){ -0.4, 0.4, 0.44 });
	return result.curve.half.value;
}

TEST(only_many_sure_tests_raise_a_gain_above_a_lines_time)
{
	ck_assert_double_eq_tol(gain_limited_to_a_fifth(3, 0.01), 0.2, 0.001);
	ck_assert_double_eq_tol(gain_limited_to_a_fifth(30, 0.2), 0.25, 0.001);
	ck_assert_double_eq_tol(gain_limited_to_a_fifth(30, 0.01), 0.3, 0.001);
}
