/* Sets of events, and rows. */
#include "tests/unit/track.h"

#include "lib/base/text.h"
#include "lib/track/rows.h"

#include <inttypes.h>

void expect_events(const char *spec, const char *expected)
{
	AUTO(plan_clear) struct plan plan = { 0 };
	struct text text = { 0 };

	expect_success(plan_add_set(&plan, spec));
	EACH (pic, &plan.pics)
		fprintf(text_stream(&text), "%u=%" PRIu32 "/%" PRIx64 "/%" PRIx64 "%s%s ",
			pic->column, pic->event.type, pic->event.config, pic->event.config1,
			pic->event.in_user ? ":u" : "", pic->event.in_kernel ? ":k" : "");

	AUTO_FREE char *found = text_finish(&text);

	ck_assert_str_eq(found, expected);
}

void expect_refusal(const char *spec, const char *cause, const char *remedy)
{
	AUTO(plan_clear) struct plan plan = { 0 };
	struct error *error = plan_add_set(&plan, spec);

	ck_assert_msg(error && error->remedy && strstr(error->remedy, remedy), "%s", spec);
	expect_error(error, cause);
	ck_assert_uint_eq(plan.pics.count + plan.sets.count, 0);
}

TEST(events_take_columns_and_modes)
{
	expect_events("task-clock,Page-Faults", "0=1/1/0:u 1=1/2/0:u ");
	expect_events("faults,pic0=cpu-clock,pic5=cs", "0=1/0/0:u 1=1/2/0:u 5=1/3/0:u:k ");
	expect_events("sys,faults,faults,nouser1", "0=1/2/0:u:k 1=1/2/0:k ");
	expect_events("faults,faults,sys,sys0=0", "0=1/2/0:u 1=1/2/0:u:k ");
	expect_events("instructions,branch-misses:k,LLC-load-misses",
		      "0=0/1/0:u 1=0/5/0:k 2=3/10002/0:u ");
}

TEST(a_bad_set_names_its_fault_and_the_remedy)
{
	expect_refusal("", "needs an event", "task-clock");
	expect_refusal("sys", "needs an event", "task-clock");
	expect_refusal("page-fault", "no event \"page-fault\"", "Did you mean page-faults");
	expect_refusal("cache-mises", "no event", "cache-misses");
	expect_refusal("pic16=faults", "pic16", "0 to 15");
	expect_refusal("pic0=", "pic0", "picN=EVENT");
	expect_refusal("pic1=faults,pic1=cs", "two events", "another number");
	expect_refusal("faults,sys1", "no event", "from 0");
	expect_refusal("faults,nouser", "nowhere", "Add sys");
	expect_refusal("task-clock,sys,nouser", "user time", "nouser1");
	expect_refusal("cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs", "at most 16",
		       "another -c");
}

static void expect_row(bool as_json, const char *expected)
{
	static const struct reading readings[] = {
		{ 1000, 4000, 1000, 0 }, { 0, 4000, 0, 0 }, { 7, 4000, 4000, 500 }, { 0, 0, 0, 0 }
	};
	AUTO(plan_clear) struct plan plan = { 0 };
	struct text text = { 0 };
	struct rows rows = { .plan = &plan, .out = text_stream(&text), .as_json = as_json };

	expect_success(plan_add_set(&plan, "r1,r2,r3,r4"));
	rows_print(&rows,
		   &(struct row){ "tick", 1500000000, 5, 6, "a\033b", .readings = readings });

	AUTO_FREE char *found = text_finish(&text);

	ck_assert_msg(strstr(found, expected) && !strchr(found, '\033'), "%s", found);
}

TEST(multiplexed_counts_are_scaled_and_marked)
{
	expect_row(
		false,
		"   1.500       6       tick         4000            -            7            0 # a");
	expect_row(false, "b # pic0 scaled from 25% # pic1 not counted # pic2 partial\n");
	expect_row(true, "\"pic0\": 4000, \"pic1\": null, \"pic2\": 7, \"pic3\": 0,");
	expect_row(true, "\"scaled\": {\"pic0\": 0.25}, \"partial\": [\"pic2\"]}\n");
}

TEST(a_thread_that_moves_between_cores_is_not_taken_for_multiplexed)
{
	const struct reading here = { 30, 1000, 300, 0 }, there = { 70, 1000, 700, 0 };
	const struct reading shared = { 20, 1000, 200, 0 };

	ck_assert(!reading_is_scaled(reading_across_cores(here, there)));
	ck_assert_uint_eq(reading_estimate(reading_across_cores(here, there)), 100);
	ck_assert(reading_is_scaled(reading_across_cores(here, shared)));
	ck_assert_uint_eq(reading_estimate(reading_across_cores(here, shared)), 100);
}
