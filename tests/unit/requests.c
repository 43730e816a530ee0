/* Pairing requests, and the statistics of their percentiles. */
#include "tests/unit/suites.h"

#include "lib/analysis/analysis.h"
#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/control/latencies.h"

#include <math.h>

enum { NO_KEY = -1, NO_BEGIN = -1 };

static struct coz_timed_visit visit_at(uint64_t time, uint32_t thread, int64_t key)
{
	return (struct coz_timed_visit){ time, time, key == NO_KEY ? 0 : key,
					 .has_key = key != NO_KEY, .thread = thread };
}

static void begin(struct pairing *pairing, uint64_t time, uint32_t thread, int64_t key)
{
	const struct coz_timed_visit visit = visit_at(time, thread, key);

	pairing_begin(pairing, &visit);
}

static int64_t end(struct pairing *pairing, uint64_t time, uint32_t thread, int64_t key)
{
	const struct coz_timed_visit visit = visit_at(time, thread, key);
	int64_t latency;

	return pairing_end(pairing, &visit, &latency) ? latency : NO_BEGIN;
}

TEST(an_end_takes_its_threads_begin_or_else_the_oldest)
{
	struct pairing *pairing = pairing_create();

	for (uint32_t time = 1; time <= 4; time++)
		begin(pairing, time, time % 2, NO_KEY);
	ck_assert_int_eq(end(pairing, 10, 0, NO_KEY), 8);
	ck_assert_int_eq(end(pairing, 10, 7, NO_KEY), 9);
	ck_assert_int_eq(end(pairing, 10, 1, NO_KEY), 7);
	ck_assert_int_eq(end(pairing, 10, 1, NO_KEY), 6);
	ck_assert_int_eq(end(pairing, 10, 1, NO_KEY), NO_BEGIN);
	ck_assert_uint_eq(pairing_unmatched(pairing), 0);
	pairing_destroy(pairing);
}

TEST(threads_that_were_met_in_mid_request_soon_keep_to_their_own)
{
	enum { THREADS = 32 };
	struct pairing *pairing = pairing_create();

	pairing_forget(pairing);
	for (uint32_t time = 0; time < 4 * THREADS; time++) {
		const int64_t latency = end(pairing, time, time % THREADS, NO_KEY);

		ck_assert(time < 2 * THREADS || latency == THREADS);
		begin(pairing, time, time % THREADS, NO_KEY);
	}
	pairing_destroy(pairing);
}

TEST(workers_may_share_a_key_and_one_that_reuses_it_has_dropped_a_request)
{
	struct pairing *pairing = pairing_create();

	begin(pairing, 1, 1, 0);
	begin(pairing, 2, 2, 0);
	begin(pairing, 3, 2, 0);
	ck_assert_int_eq(end(pairing, 10, 2, 5), NO_BEGIN);
	ck_assert_int_eq(end(pairing, 10, 2, 0), 7);
	ck_assert_int_eq(end(pairing, 10, 3, 0), 9);
	ck_assert_uint_eq(pairing_unmatched(pairing), 1);
	pairing_destroy(pairing);
}

TEST(open_requests_are_bounded_and_the_oldest_go_first)
{
	struct pairing *pairing = pairing_create();

	for (int64_t key = 0; key < MOST_OPEN_REQUESTS + 10; key++)
		begin(pairing, 1, 1, key);
	ck_assert_uint_ge(pairing_unmatched(pairing), 10);
	ck_assert_int_eq(end(pairing, 2, 1, 9), NO_BEGIN);
	ck_assert_int_eq(end(pairing, 2, 1, 10), 1);
	pairing_destroy(pairing);
}

TEST(many_requests_in_flight_are_not_unmatched)
{
	struct pairing *pairing = pairing_create();

	for (uint64_t time = 1; time < 100000; time++) {
		begin(pairing, time * MICROSECOND, 1, NO_KEY);
		if (time > 1000)
			end(pairing, time * MICROSECOND, 1, NO_KEY);
	}
	ck_assert_uint_eq(pairing_unmatched(pairing), 0);
	pairing_destroy(pairing);
}

static void log_visit(struct coz_shared *shared, uint32_t lane, uint32_t counter, uint64_t time)
{
	struct coz_timing_log *log = &shared->timing_logs[lane];
	struct coz_timing *entry = &log->entries[log->head % COZ_TIMINGS];

	entry->visit = visit_at(time, lane, NO_KEY);
	entry->visit.counter = counter;
	entry->tag = ~log->head++;
}

TEST(lanes_are_merged_by_time_and_an_overflow_is_counted)
{
	static struct coz_shared shared;
	AUTO_FREE struct timing_reader *reader = NEW(struct timing_reader);
	struct latencies *latencies = latencies_create();

	shared.thread_limit = 2;
	reader->counters[0] = (struct timed_counter){ latencies, false };
	reader->counters[1] = (struct timed_counter){ latencies, true };
	for (uint64_t time = 0; time < 100000; time += 10000) {
		log_visit(&shared, 1, 0, time);
		log_visit(&shared, 0, 1, time + 1000);
	}
	ck_assert(!timings_catch_up(reader, &shared, 50500));
	timings_drain(reader, &shared, 50500);
	ck_assert_uint_eq(latencies->pairs, 5);
	timings_drain(reader, &shared, 100000);
	ck_assert_uint_eq(latencies->pairs, 10);
	ck_assert_double_eq_tol(histogram_quantile(&latencies->measured, 0.9), 1000, 22);
	for (int i = 0; i <= COZ_TIMINGS; i++)
		log_visit(&shared, 0, 0, 100000);
	ck_assert(timings_catch_up(reader, &shared, 200000));
	ck_assert_uint_eq(reader->lost, COZ_TIMINGS + 1);
	latencies_destroy(latencies);
}

/* Requests take 1 ms on average. A pause of 20 ms holds up the next `burst` of them, 4% in all.
 * Returns whether there was any. */
static bool add_experiment(struct profile *profile, struct random *random, double speedup,
			   int burst)
{
	enum { REQUESTS = 200 };
	struct histogram histogram = { 0 };
	struct bin_range range;
	bool has_paused = false;

	while (histogram.total < REQUESTS) {
		const bool pauses = random_fraction(random) < 0.04 / burst;
		const double pause = 20 * (1 - speedup) * (0.75 + random_fraction(random) / 2);

		has_paused |= pauses;
		for (int i = 0; i < (pauses ? burst : 1); i++)
			histogram_add(&histogram,
				      MILLISECOND * (pauses ? pause * (1 - (double)i / burst) :
							      0.5 + random_fraction(random)));
	}

	AUTO_FREE char *text = histogram_text(&histogram);

	ck_assert(bins_parse(&profile->bins, text, &range));
	PUSH(&profile->experiments,
	     (struct experiment){
		     .subject =
			     profile_subject(profile, name_of("a.c:1"), NULL, SUBJECT_LINE)->index,
		     .first_measurement = profile->measurements.count,
		     .measurement_count = 1,
		     .speedup = speedup,
		     .duration = SECOND,
		     .credited = 1 });
	PUSH(&profile->measurements,
	     (struct measurement){ profile_point(profile, name_of("p"), POINT_LATENCY)->index, true,
				   1, histogram.total, histogram.total, .latencies = range });
	return has_paused;
}

/* Of 200 worlds: those with an answer, and those whose interval misses the real gain. */
static void judge_worlds(int trials, int burst, double real_speedup, int *answers, int *misses)
{
	*answers = *misses = 0;
	for (uint64_t seed = 0; seed < 200; seed++) {
		AUTO(profile_clear) struct profile profile = { 0 };
		struct random random = { seed };
		bool has_paused = false;

		profile_run(&profile, name_of("0123456789abcdef"))->duration = SECOND;
		for (int i = 0; i < trials; i++) {
			has_paused |= add_experiment(&profile, &random, 0, burst);
			add_experiment(&profile, &random, real_speedup, burst);
			profile.experiments.items[profile.experiments.count - 1].speedup = 0.5;
		}

		/* No interval can allow for what has never been seen. */
		if (!has_paused)
			continue;

		AUTO(analysis_clear)
		struct analysis analysis =
			analyse(&profile, (struct analysis_options){ .metric = METRIC_P99 });

		EACH (result, &analysis.results) {
			++*answers;
			*misses += (*result)->curve.half.low > real_speedup ||
				   (*result)->curve.half.high < real_speedup;
		}
	}
}

TEST(intervals_of_a_tail_hold_with_few_events_and_with_bursts)
{
	static const struct {
		int trials, burst, fewest_answers;
	} cases[] = { { 1, 1, 0 },  { 3, 1, 150 },  { 30, 1, 200 },
		      { 4, 20, 0 }, { 15, 20, 20 }, { 80, 20, 200 } };

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		int answers, misses;

		judge_worlds(cases[i / 2].trials, cases[i / 2].burst, i % 2 ? 0.5 : 0, &answers,
			     &misses);
		ck_assert_msg(answers >= cases[i / 2].fewest_answers && misses <= 12,
			      "case %zu: %d of %d miss", i, misses, answers);
	}
}
