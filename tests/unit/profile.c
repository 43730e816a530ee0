#include "tests/unit/suites.h"

#include "lib/base/text.h"
#include "lib/profile/record.h"

#define EXPERIMENT "experiment\tselected=a.c:3\tspeedup=0.25\tduration=1000\tselected-samples=2\n"
#define POINT "throughput-point\tname=p\tdelta=7\n"
#define OUR_RUN "\trun=0123456789abcdef\n"

static void expect_one_experiment(const char *text, size_t torn_lines)
{
	AUTO(profile_clear) struct profile profile = { 0 };

	expect_success(read_text(&profile, text));
	ck_assert_uint_eq(profile.experiments.count, 1);
	ck_assert_uint_eq(profile.measurements.count, 1);
	ck_assert_str_eq(profile.subjects.items[0]->location, "a.c:3");
	ck_assert_double_eq(profile.experiments.items[0].speedup, 0.25);
	ck_assert_uint_eq(profile.experiments.items[0].duration, 1000);
	ck_assert_uint_eq(profile.measurements.items[0].visits, 7);
	ck_assert_uint_eq(profile.torn_lines, torn_lines);
}

static void expect_refusal(const char *text, const char *cause)
{
	AUTO(profile_clear) struct profile profile = { 0 };

	expect_error(read_text(&profile, text), cause);
}

TEST(every_ordinary_form_loads_alike)
{
	static const char *const forms[] = {
		"startup\ttime=1\n" EXPERIMENT POINT "runtime\ttime=5\n",
		"\xef\xbb\xbf" EXPERIMENT "\n\n" POINT,
		"experiment\tselected=a.c:3\tspeedup=0,25\tduration=1000\r\n"
		"throughput_point\tname=p\tdelta=7\tnew=field\r\n",
		EXPERIMENT "progress-point\tname=p\ttype=source\tdelta=7\nshutdown\ttime=9",
		"{\"type\":\"experiment\",\"selected\":\"a.c:3\",\"speedup\":0.25,\"duration\":1000,"
		"\"selected_samples\":2,\"more\":[1]}\n" POINT,
		"{\"type\": \"experiment\", \"selected\": \"a.c:3\", \"speedup\": 0.25, \"duration\": 1000}\n" POINT,
		"{\"type\":\"experiment\",\"selected\":\"\\u0061.c:3\",\"speedup\":25e-2,\"duration\":1000}\n" POINT,
		EXPERIMENT "{\"type\":\"throughput_point\",\"name\":\"p\",\"delta\":7}\n",
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++)
		expect_one_experiment(forms[i], 0);
}

TEST(a_line_cut_by_a_crash_is_skipped_and_counted)
{
	expect_one_experiment(EXPERIMENT POINT "experiment\tselected=a.c:3\tspee", 1);
	expect_one_experiment("startup\ttime=1\nexperi\nstartup\ttime=2\n" EXPERIMENT POINT, 1);
	expect_one_experiment(
		"startup\ttime=1\nexperi\n\r\n\xef\xbb\xbfstartup\ttime=2\n" EXPERIMENT POINT, 1);
	expect_one_experiment("startup\ttime=1\nexperiment\tselstartup\ttime=2\n" EXPERIMENT POINT,
			      1);
	expect_one_experiment("startup\tti\nstartup\ttime=2\n" EXPERIMENT POINT, 1);
}

TEST(a_cut_number_in_our_own_file_is_not_believed)
{
	expect_one_experiment("experiment\tselected=a.c:3\tspeedup=0.25\tduration=1000" OUR_RUN
			      "throughput-point\tname=p\tdelta=7" OUR_RUN
			      "throughput-point\tname=q\tdelta=12",
			      1);
}

TEST(anything_else_is_refused_with_its_line)
{
	expect_refusal(EXPERIMENT "nonsense\n" POINT, "text:2: \"nonsense\" is not a type");
	expect_refusal(POINT, "text:1: a point with no experiment");
	expect_refusal("experiment\tselected=a\tspeedup=x\tduration=1\n", "not a number");
	expect_refusal("experiment\tselected=a\tspeedup=nan\tduration=1\n", "not a number");
	expect_refusal("experiment\tselected=a\tspeedup=50\tduration=1\n", "not between 0 and 1");
	expect_refusal("experiment\tspeedup=0\tduration=1\n", "has no \"selected\"");
	expect_refusal("startup\ttime=1\rruntime\ttime=2\r", "carriage return");
	expect_refusal("{\"type\":\n", "bad JSON");
	expect_refusal("startup\ttime=1\tversion=99" OUR_RUN, "newer than this coz");
}

TEST(a_wrapped_duration_is_dropped_with_its_points)
{
	AUTO(profile_clear) struct profile profile = { 0 };

	expect_success(read_text(&profile,
				 "experiment\tselected=a\tspeedup=1\t"
				 "duration=18446744073709551000\n" POINT
				 "experiment\tselected=a\tspeedup=1\tduration=-5\n" POINT));
	ck_assert_uint_eq(profile.wrapped_experiments, 2);
	ck_assert_uint_eq(profile.measurements.count, 0);
}

TEST(the_last_sample_count_of_a_run_holds)
{
	AUTO(profile_clear) struct profile profile = { 0 };

	expect_success(read_text(&profile, "samples\tlocation=a%41.c:3\tcount=4\n"
					   "samples\tlocation=a%41.c:3\tcount=9\n"));
	ck_assert_str_eq(profile.subjects.items[0]->location, "a%41.c:3");
	ck_assert_uint_eq(profile.runs.items[0]->usages.items[0]->usage.samples, 9);
}

TEST(any_text_survives_being_written)
{
	static const char name[] = "a\tb\nc=d%41\r \xff";
	AUTO(profile_clear) struct profile profile = { 0 };
	struct text text = { 0 };

	fputs("samples\tcount=1", text_stream(&text));
	put_text(text_stream(&text), "location", name);
	put_end(text_stream(&text), "0123456789abcdef");

	AUTO_FREE char *line = text_finish(&text);

	expect_success(read_text(&profile, line));
	ck_assert_str_eq(profile.subjects.items[0]->location, name);
}

TEST(services_that_are_named_after_their_programs_keep_their_threads_apart)
{
	AUTO(profile_clear) struct profile profile = { 0 };
	const char *const names[] = { name_of("backend"), name_of("nginx") };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		profile_thread(&profile, (struct thread_kind){ names[i], name_of("main"),
							       .service = names[i] });
	ck_assert_uint_eq(profile.threads.count, 2);
}
