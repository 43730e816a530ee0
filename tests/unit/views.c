/* The pieces under the views: matching lines, reading source, and predicting from a curve. */
#include "tests/unit/suites.h"

#include "lib/analysis/match.h"
#include "lib/base/text.h"
#include "lib/symbols/paths.h"
#include "lib/symbols/source.h"

#include <math.h>

#define LINE(place, function, text, time)                                          \
	"samples\tlocation=" place "\tcount=1\tfunction=" function "\ttext=" #text \
	"\ttotal=" #time "\trun=0123456789abcdef\n"

/* `expected` lists BEFORE>AFTER by line number, with 0 for none and * for an edit. */
static void expect_matches(const char *first, const char *second, const char *expected)
{
	struct profile profiles[2] = { 0 };
	struct text text = { 0 };

	expect_success(read_text(&profiles[0], first));
	expect_success(read_text(&profiles[1], second));

	struct analysis before = analyse(&profiles[0], (struct analysis_options){ 0 });
	struct analysis after = analyse(&profiles[1], (struct analysis_options){ 0 });
	AUTO_FREE match_list matches = match_lines(&before, &after);

	EACH (match, &matches)
		fprintf(text_stream(&text), "%d>%d%s ", match->before ? match->before->line : 0,
			match->after ? match->after->line : 0, match->is_edited ? "*" : "");

	AUTO_FREE char *found = text_finish(&text);

	ck_assert_str_eq(found, expected);
	analysis_clear(&before);
	analysis_clear(&after);
	profile_clear(&profiles[0]);
	profile_clear(&profiles[1]);
}

TEST(lines_are_matched_by_text_and_then_by_place)
{
	expect_matches(LINE("a.c:1", "f", 1, 9) LINE("a.c:2", "f", 3, 9) LINE("a.c:3", "f", 5, 9),
		       LINE("a.c:2", "f", 9, 99) LINE("a.c:3", "f", 1, 9) LINE("a.c:4", "f", 7, 1)
			       LINE("a.c:5", "f", 11, 5) LINE("a.c:6", "f", 5, 9),
		       "1>3 2>5* 3>6 0>2 0>4 ");
}

TEST(equal_lines_move_with_their_neighbours)
{
	expect_matches(LINE("a.c:1", "f", 1, 9) LINE("a.c:2", "f", 3, 9) LINE("a.c:4", "f", 3, 9),
		       LINE("a.c:3", "f", 1, 9) LINE("a.c:4", "f", 3, 9) LINE("a.c:6", "f", 3, 9),
		       "1>3 2>4 4>6 ");
}

TEST(a_function_is_followed_to_another_file_but_not_taken_for_its_namesake)
{
	expect_matches(LINE("a.c:1", "f", 1, 9) LINE("a.c:7", "g", 3, 9) LINE("b.c:9", "g", 3, 9),
		       LINE("c.c:5", "f", 1, 9) LINE("b.c:2", "g", 3, 9), "1>5 7>0 9>2 ");
}

TEST(a_renamed_function_keeps_its_lines)
{
	expect_matches(LINE("a.c:1", "f", 1, 9) LINE("a.c:2", "f", 3, 9),
		       LINE("a.c:4", "g", 1, 9) LINE("a.c:5", "g", 3, 9), "1>4 2>5 ");
}

TEST(without_texts_lines_are_matched_by_number)
{
	expect_matches("samples\tlocation=x/a.c:1\tcount=1\nsamples\tlocation=x/a.c:2\tcount=1\n",
		       "samples\tlocation=y/a.c:2\tcount=1\n", "1>0 2>2 ");
}

static int block_end(const char *text)
{
	AUTO_FREE char *copy = copy_string(text);
	struct source_file source = { 0 };

	for (char *rest = copy; rest;)
		PUSH(&source.lines, strsep(&rest, "\n"));

	const int end = source_block_end(&source, 1);

	CLEAR(&source.lines);
	return end;
}

TEST(a_function_ends_at_its_own_brace)
{
	ck_assert_int_eq(block_end("int f(void)\n{\n if (a) {\n }\n}\nint g;"), 5);
	ck_assert_int_eq(block_end("f() {\n \"\\\"}\" '}' '\\'' // }\n /* }\n\n } */\n}"), 6);
	ck_assert_int_eq(block_end("fn f<'a>(x: &'a str) {\n}"), 2);
	ck_assert_int_eq(block_end("A() : a{1},\n b{2} {\n}"), 3);
	ck_assert_int_eq(block_end("f() { \"\\"), 0);
}

TEST(the_hashes_in_profiles_never_change)
{
	const struct source_file source = {
		.lines = { (const char *[]){ "\tx = 1;", "x=1;", "x=2;" }, 3, 3 }
	};

	ck_assert_uint_eq(source_line_hash(&source, 1), source_line_hash(&source, 2));
	ck_assert_uint_ne(source_line_hash(&source, 2), source_line_hash(&source, 3));
	ck_assert_uint_eq(source_line_hash(&source, 2), 1338690841);
	ck_assert_uint_eq(digest_of(hash_data("int main(void);\n\n", 17)), 60021737017453);
}

TEST(a_library_answers_to_its_short_names)
{
	static const char *const names[] = { "z",      "libz", "libz.so.1", "lib/libz.so.1.2",
					     "%z.so%", "lib",  "libz.s",    "so" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		ck_assert_int_eq(
			binary_is_named("/usr/lib/libz.so.1.2",
					&(name_list){ (const char *[]){ names[i] }, 1, 1 }),
			i < 5);
}

TEST(a_prediction_follows_the_slope_up_to_the_knee)
{
	const struct estimate top = { 0.2, 0.15, 0.25 };
	const struct curve bent = {
		.slope = { 0.5, 0.4, 0.6 }, .knee = 0.4, .half = top, .whole = top
	};
	const struct curve straight = {
		.slope = { 0.4, 0.3, 0.5 }, .knee = NAN, .half = top, .whole = { 0.4, 0.3, 0.5 }
	};

	ck_assert_double_eq_tol(curve_predict(&bent, 0.2).value, 0.1, 1e-9);
	ck_assert_double_eq_tol(curve_predict(&bent, 0.9).high, 0.25, 1e-9);
	ck_assert_double_eq_tol(curve_predict(&straight, 0.75).value, 0.3, 1e-9);
	ck_assert_double_eq_tol(curve_predict(&straight, -1).low, -0.5, 1e-9);
}

TEST(medians_and_tails)
{
	double many[41];

	for (size_t i = 0; i < COUNT_OF(many); i++)
		many[i] = (double)(i * 7 % COUNT_OF(many));
	ck_assert_double_eq(median(many, COUNT_OF(many)), 20);
	ck_assert_double_eq_tol(tail_spread(many, COUNT_OF(many)), 38 / 1.96, 1e-9);
	ck_assert_double_eq(median((double[]){ 5, 1, 5, 2 }, 4), 3.5);
}
