/* Runs every unit test, each in a process of its own, and prints TAP. */
#include "tests/unit/suites.h"

TCase *all_tests;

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

int main(void)
{
	Suite *suite = suite_create("coz");

	tcase_set_timeout(all_tests, 300);
	suite_add_tcase(suite, all_tests);

	SRunner *runner = srunner_create(suite);

	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed > 0;
}
