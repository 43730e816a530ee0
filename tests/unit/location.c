#include "tests/unit/suites.h"

#include "lib/control/option_table.h"
#include "lib/symbols/paths.h"

TEST(each_form_of_location_parses)
{
	struct location location;

	expect_success(location_parse("../src/./reply.c:88", &location));
	ck_assert_int_eq(location.kind, LOCATION_LINE);
	ck_assert_str_eq(location.file, "src/reply.c");
	ck_assert_int_eq(location.line, 88);
	expect_success(location_parse("net::Reply::send", &location));
	ck_assert_str_eq(location.function, "net::Reply::send");
	ck_assert_ptr_null(location.file);
	expect_success(location_parse("reply.cc:net::send", &location));
	ck_assert_str_eq(location.file, "reply.cc");
	ck_assert_str_eq(location.function, "net::send");
	expect_success(location_parse("name[abi:cxx11]", &location));
	ck_assert_str_eq(location.function, "name[abi:cxx11]");
	expect_success(location_parse("*0x1f", &location));
	ck_assert_uint_eq(location.address, 31);
}

TEST(malformed_locations_are_refused)
{
	static const char *const wrong[] = { "",       "88",	 "a.c:",  ":3", "a.c:0",
					     "a.c:-3", "a.c:3x", "*main", "*",	"a.c:99999999999",
					     "/:10" };
	struct location location;

	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		expect_error(location_parse(wrong[i], &location), "not a location");
}

TEST(function_names_may_leave_out_namespaces_and_templates)
{
	ck_assert(function_name_matches("net::Reply<int>::send", "send"));
	ck_assert(function_name_matches("net::Reply<int>::send", "Reply::send"));
	ck_assert(function_name_matches("net::name[abi:cxx11]", "name"));
	ck_assert(function_name_matches("wrap<std::pair<int, int> >", "wrap"));
	ck_assert(!function_name_matches("net::resend", "send"));
	ck_assert(!function_name_matches("call<net::send>", "send"));
	ck_assert(!function_name_matches("net::send", "::send"));
	ck_assert(!function_name_matches("wrap<double>", "wrap<int>"));
	ck_assert(function_name_matches("Key::operator<", "operator<"));
	ck_assert(!function_name_matches("Key::operator<<", "operator<"));
}

TEST(rust_functions_answer_to_their_names_in_the_source)
{
	ck_assert(function_name_matches("m::step::<u8>", "step"));
	ck_assert(function_name_matches("m::step::<u8>", "m::step::<u8>"));
	ck_assert(!function_name_matches("m::step::<u8>", "step::<u16>"));
	ck_assert_str_eq(function_name_word("m::step::<a::B>"), "step");
	ck_assert(function_name_matches("<m::Till<u8>>::ring", "Till::ring"));
	ck_assert(function_name_matches("<m::Till as m::Bell>::ring", "m::Till::ring"));
	ck_assert(function_name_matches("<m::Till as m::Bell>::ring", "Bell::ring"));
	ck_assert(!function_name_matches("<m::Till as m::Bell>::ring", "Door::ring"));
}

TEST(only_the_distributions_folders_hold_system_libraries)
{
	ck_assert(is_system_library("/lib/x86_64-linux-gnu/libc.so.6"));
	ck_assert(is_system_library("/usr/lib64/libc.so.6"));
	ck_assert(!is_system_library("/libs/libmine.so"));
}

TEST(symbols_are_made_readable)
{
	ck_assert_str_eq(readable_name("_ZN3net5Reply4sendEi"), "net::Reply::send");
	ck_assert_str_eq(readable_name("_ZN4demo5parse17h0123456789abcdefE"), "demo::parse");
	ck_assert_str_eq(readable_name("lookup.constprop.0"), "lookup");
}

TEST(a_point_is_named_before_an_equals_sign)
{
	AUTO(options_clear) struct options options = options_default();

	expect_success(options_set(&options, "progress", "sent=reply.c:88"));
	expect_success(options_set(&options, "progress", "Key::operator=="));
	expect_success(options_set(&options, "begin", "accept"));
	ck_assert_str_eq(options.points.items[0].name, "sent");
	ck_assert_str_eq(options.points.items[1].location.function, "Key::operator==");
	expect_error(options_check(&options), "\"latency\" has a begin but no end");
	expect_success(options_set(&options, "end", "reply"));
	expect_success(options_check(&options));
	expect_success(options_set(&options, "progress", "operator_done=operator<="));
	ck_assert_str_eq(options.points.items[4].name, "operator_done");
	ck_assert_str_eq(options.points.items[4].location.function, "operator<=");
}

TEST(parameters_match_however_they_are_spelt)
{
	static const char *const alike[][2] = {
		{ "f(const char *, unsigned)", "f(char const*, unsigned int)" },
		{ "f(const size_t)", "f(unsigned long)" },
		{ "f(const std::string_view &) const",
		  "f(std::basic_string_view<char, std::char_traits<char> > const&) const" },
		{ "f(void)", "f()" },
	};

	for (size_t i = 0; i < COUNT_OF(alike); i++) {
		ck_assert_str_eq(parameters_in(alike[i][0]), parameters_in(alike[i][1]));
		ck_assert_str_ne(parameters_in(alike[i][0]),
				 parameters_in("f(char*, unsigned int)"));
	}
}
