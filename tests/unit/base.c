#include "tests/unit/suites.h"

#include "lib/base/clock.h"
#include "lib/base/suggest.h"
#include "lib/base/text.h"

TEST(patterns_use_percent_as_the_wildcard)
{
	ck_assert(matches_pattern("%", ""));
	ck_assert(matches_pattern("/src/%.c", "/src/a/b.c"));
	ck_assert(matches_pattern("%a%ab", "aaab"));
	ck_assert(!matches_pattern("/src/%.c", "/src/b.cc"));
	ck_assert(!matches_pattern("*.c", "b.c"));
}

TEST(a_path_suffix_is_whole_components)
{
	ck_assert(path_ends_with("/src/net/reply.c", "net/reply.c"));
	ck_assert(path_ends_with("reply.c", "reply.c"));
	ck_assert(!path_ends_with("/src/noreply.c", "reply.c"));
}

TEST(paths_are_tidied)
{
	static const char *const cases[][2] = {
		{ "/a/./b//c", "/a/b/c" }, { "/a/b/../../c", "/c" }, { "../a/../b", "../b" },
		{ "./a.c", "a.c" },	   { "a/../../b", "../b" },  { "/", "/" },
		{ ".a/..b", ".a/..b" },	   { "../../a", "../../a" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *path = copy_string(cases[i][0]);

		path_tidy(path);
		ck_assert_str_eq(path, cases[i][1]);
	}
}

TEST(outside_text_cannot_steer_a_terminal)
{
	struct text text = { 0 };

	text_print(text_stream(&text), "a\033[2J\r\xc2\x9b\xff\t\xc3\xa9");

	AUTO_FREE char *shown = text_finish(&text);

	ck_assert_str_eq(shown, "a?[2J??? \xc3\xa9");
}

TEST(stray_bytes_become_replacement_characters)
{
	AUTO_FREE char *valid = text_as_utf8("a\xc3\xed\xa0\x80");

	ck_assert_str_eq(valid, "a\ufffd\ufffd\ufffd\ufffd");
}

TEST(durations_take_units_or_bare_seconds)
{
	static const char *const wrong[] = { "",    "s",   "-1",    "1x",
					     "1e3", "nan", "1.2.3", "99999999999h" };
	uint64_t duration;

	expect_success(duration_parse("500ms", &duration));
	ck_assert_uint_eq(duration, 500 * MILLISECOND);
	expect_success(duration_parse("2m", &duration));
	ck_assert_uint_eq(duration, 120 * SECOND);
	expect_success(duration_parse("1.5", &duration));
	ck_assert_uint_eq(duration, 1500 * MILLISECOND);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		expect_error(duration_parse(wrong[i], &duration), "not a duration");
}

TEST(a_table_keeps_every_key_as_it_grows)
{
	static char values[5000];
	struct table table = { 0 };

	for (size_t i = 0; i < sizeof values; i++)
		table_put(&table, i % 50, i / 50, &values[i]);
	for (size_t i = 0; i < sizeof values; i++)
		ck_assert(table_get(&table, i % 50, i / 50) == &values[i]);
	ck_assert_ptr_null(table_get(&table, 50, 0));
	table_clear(&table, NULL);
}

TEST(equal_names_are_one_pointer)
{
	ck_assert_ptr_eq(name_of("reply.c"), name_of_part("reply.c:88", 7));
	ck_assert_ptr_ne(name_of("reply.c"), name_of("reply.cc"));
}

TEST(suggestions_are_the_nearest_first)
{
	struct suggestions suggestions = { .wanted = "procesCommand" };

	suggestions_offer(&suggestions, "main");
	suggestions_offer(&suggestions, "processCommands");
	suggestions_offer(&suggestions, "processCommand");

	struct error *error = suggestions_advise(&suggestions, error_new("unknown"));

	ck_assert_str_eq(error->remedy, "Did you mean processCommand or processCommands?");
	error_free(error);
}
