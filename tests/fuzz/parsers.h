/* Every parser that we wrote, as a function of any bytes. libFuzzer drives these, and so do
 * the unit tests, with seeded mutations. Each aborts if a property fails. */
#ifndef COZ_TESTS_PARSERS_H
#define COZ_TESTS_PARSERS_H

#include <stddef.h>
#include <stdint.h>

struct parser {
	const char *name;
	void (*feed)(const uint8_t *bytes, size_t size);
	const char *sample; /* valid input, to start from */
};

/* Ends with a NULL name. */
extern const struct parser parsers[];

#endif
