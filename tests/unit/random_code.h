/* Random code that only runs forwards, which the architecture's folder makes and runs. */
#ifndef COZ_TESTS_RANDOM_CODE_H
#define COZ_TESTS_RANDOM_CODE_H

#include "lib/base/random.h"

#include <stdbool.h>
#include <stddef.h>

/* One mapping holds the code, its data and the arena. */
enum { CODE = 0, CALLEE = 0x1000, DATA = 0x2000, SIZE = 0x20000 };
enum { LENGTH = 40 };

struct program {
	uint8_t *memory;
	size_t size;
	uint32_t starts[LENGTH + 1]; /* the last is that of its return */
	size_t function_size;
};

struct state {
	uint64_t registers[6], flags, red_zone, data[4];
};

void program_generate(struct program *program, struct random *random);
struct state program_run(const struct program *program, uint64_t seed);

#endif
