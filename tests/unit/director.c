#include "lib/director/blend.h"
#include "lib/director/gauge.h"
#include "lib/link/link.h"
#include "tests/unit/suites.h"

#include <sys/socket.h>

static struct order order_of(enum order_kind kind)
{
	return (struct order){ kind, .dilation = 0.5, .pace.name = name_of("done") };
}

static struct outcome outcome_of(uint64_t duration, uint64_t visits)
{
	struct outcome outcome = { .experiment.duration = duration, .elapsed = duration };

	if (visits)
		PUSH(&outcome.passages,
		     (struct passage){ order_of(ORDER_REST).pace,
				       .measurement = { .is_aligned = true, .visits = visits } });
	return outcome;
}

/* The gain for a visit that takes those times when plain, in a baseline and in a trial. */
static double gauged_gain(uint64_t plain, uint64_t calm, uint64_t faster, double *outside)
{
	const struct order first = order_of(ORDER_BASELINE), second = order_of(ORDER_TRIAL);
	AUTO(gauge_clear) struct gauge gauge = { 0 };
	AUTO(outcome_clear) struct outcome gauging = outcome_of(10 * plain, 10);
	AUTO(outcome_clear) struct outcome baseline = outcome_of(20 * calm, 20);
	AUTO(outcome_clear) struct outcome trial = outcome_of(30 * faster, 30);

	ck_assert(gauge_is_due(&gauge, &first.pace));
	gauge_note_plain(&gauge, &gauging);
	gauge_note_baseline(&gauge, &first, &baseline);
	gauge_correct(&gauge, &first, &baseline);
	gauge_correct(&gauge, &second, &trial);
	*outside = gauge_mean_outside_share(&gauge);
	return 1 -
	       (double)trial.experiment.duration / 30 / ((double)baseline.experiment.duration / 20);
}

TEST(time_in_the_network_is_put_back)
{
	double outside;

	/* 6 ms of work, of which 3 are halved, and 4 in the network; profiling adds 4%. */
	ck_assert_double_eq_tol(gauged_gain(10400, 8000, 6500, &outside), 0.15, 0.001);
	ck_assert_double_eq_tol(outside, 0.4, 0.001);
}

TEST(the_cost_of_profiling_is_no_time_outside)
{
	double outside;

	ck_assert_double_eq_tol(gauged_gain(6180, 6000, 3000, &outside), 0.5, 0.001);
	ck_assert_double_eq(outside, 0);
}

static void gauge_once(struct gauge *gauge, uint64_t plain_time, uint64_t dilated_time)
{
	const struct order order = order_of(ORDER_BASELINE);
	struct outcome plain = outcome_of(plain_time, 10);
	AUTO(outcome_clear) struct outcome baseline = outcome_of(dilated_time, 10);

	gauge_restart(gauge);
	gauge_note_plain(gauge, &plain);
	gauge_note_baseline(gauge, &order, &baseline);
	gauge_correct(gauge, &order, &baseline);
}

TEST(noise_before_a_loss_is_not_taken_for_a_lost_program_at_work)
{
	const struct order order = order_of(ORDER_BASELINE);
	AUTO(gauge_clear) struct gauge gauge = { 0 };

	gauge_once(&gauge, 6000, 6900);
	ck_assert_double_eq_tol(gauge_mean_outside_share(&gauge), -0.3, 0.001);
	gauge_note_loss(&gauge);
	gauge_once(&gauge, 6000, 6000);
	ck_assert(!gauge_has_more_outside(&gauge, &order.pace, order.dilation));
	gauge_once(&gauge, 6000, 4500);
	ck_assert(gauge_has_more_outside(&gauge, &order.pace, order.dilation));
}

TEST(nodes_that_measure_for_different_times_add_their_rates)
{
	const struct order order = order_of(ORDER_TRIAL);
	AUTO(outcome_clear)
	struct outcome first = outcome_of(1000, 10), second = outcome_of(2000, 60);
	AUTO(outcome_clear) struct outcome store = outcome_of(500, 0), whole = { 0 };
	const struct outcome *parts[] = { &store, &first, &second };

	store.experiment.credited = 100;
	ck_assert(!blend_outcomes(&order, &(outcome_list){ parts, 1, 0 }, &whole));
	ck_assert(blend_outcomes(&order, &(outcome_list){ parts, 3, 0 }, &whole));
	ck_assert_uint_eq(whole.passages.items[0].measurement.visits, 70);
	ck_assert_uint_eq(whole.experiment.duration, 1750);
	ck_assert_uint_eq(whole.experiment.credited, 350);
}

TEST(a_link_carries_every_byte_past_other_text)
{
	static const char chatter[] = "Last login: today";
	char data[10000];
	struct message message;
	int ends[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	for (size_t i = 0; i < sizeof data; i++)
		data[i] = (char)i;

	AUTO(link_close)
	struct link near = link_open(ends[0], ends[0]), far = link_open(ends[1], ends[1]);

	ck_assert_int_gt(write(ends[0], chatter, strlen(chatter)), 0);
	link_send(&near, (struct message){ MOST_NODES, MESSAGE_OUTPUT, data, sizeof data });
	ck_assert(link_read(&far) && link_next(&far, &message) && message.kind == MESSAGE_NOISE);
	ck_assert_str_eq(message.data, chatter);
	ck_assert(link_next(&far, &message) && message.node == MOST_NODES);
	ck_assert(message.size == sizeof data && memcmp(message.data, data, sizeof data) == 0);
	ck_assert(!link_next(&far, &message));
}
