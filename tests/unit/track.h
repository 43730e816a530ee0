#ifndef COZ_TESTS_TRACK_H
#define COZ_TESTS_TRACK_H

#include "tests/unit/suites.h"

/* For each event: COLUMN=TYPE/CONFIG/CONFIG1, its modes, and a space. */
void expect_events(const char *spec, const char *expected);
void expect_refusal(const char *spec, const char *cause, const char *remedy);

#endif
