/* Runs every unit test, each in a process of its own, and prints TAP. An argument selects
 * those whose names hold it. */
#include "tests/unit/suites.h"

static VECTOR(const TTest *) tests;

void register_test(const TTest *test)
{
	PUSH(&tests, test);
}

void expect_success(struct error *error)
{
	ck_assert_msg(!error, "%s", error ? error->cause : "");
}

void expect_error(struct error *error, const char *part_of_cause)
{
	ck_assert_msg(error && strstr(error->cause, part_of_cause), "expected \"%s\", got \"%s\"",
		      part_of_cause, error ? error->cause : "success");
	error_free(error);
}

struct error *read_text(struct profile *profile, const char *text)
{
	AUTO_FREE char *copy = copy_string(text);
	AUTO_FCLOSE FILE *in = fmemopen(copy, strlen(copy), "r");

	return profile_read_stream(profile, in, "text");
}

int main(int argc, char **argv)
{
	Suite *suite = suite_create("coz");
	TCase *all_tests = tcase_create("unit");

	EACH (test, &tests)
		if (argc < 2 || strstr((*test)->name, argv[1]))
			tcase_add_test(all_tests, *test);
	tcase_set_timeout(all_tests, 300);
	suite_add_tcase(suite, all_tests);

	SRunner *runner = srunner_create(suite);

	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed > 0;
}
