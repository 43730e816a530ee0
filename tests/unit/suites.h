/* The unit tests: each file adds its own to one suite. */
#ifndef COZ_TESTS_SUITES_H
#define COZ_TESTS_SUITES_H

#include "lib/base/error.h"
#include "lib/profile/profile.h"

#include <check.h>

void register_test(const TTest *test);

/* A test that registers itself. */
#define TEST(name)                                                     \
	static void name##_body(void);                                 \
	START_TEST(name)                                               \
	{                                                              \
		name##_body();                                         \
	}                                                              \
	END_TEST                                                       \
	__attribute__((constructor)) static void name##_register(void) \
	{                                                              \
		register_test(name);                                   \
	}                                                              \
	static void name##_body(void)

/* Both free the error. */
void expect_success(struct error *error);
void expect_error(struct error *error, const char *part_of_cause);

MUST_CHECK struct error *read_text(struct profile *profile, const char *text);

#endif
