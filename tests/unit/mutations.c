/* A quick, seeded stand-in for `make fuzz`. */
#include "tests/unit/suites.h"

#include "lib/base/random.h"
#include "tests/fuzz/parsers.h"

#include <sys/param.h>

static size_t mutate(uint8_t *bytes, size_t size, struct random *random)
{
	static const char telling[] = "\t\n\r=%{}\"\\-,.:<>() 09\033\xff";
	const size_t at = random_next(random) % size, from = random_next(random) % size;
	const size_t length = random_next(random) % MIN(size - MAX(at, from), 40);

	switch (random_next(random) % 5) {
	case 0:
		bytes[at] = random_next(random);
		return size;
	case 1:
		bytes[at] = telling[random_next(random) % sizeof telling];
		return size;
	case 2:
		memmove(bytes + at, bytes + from, length);
		return size;
	case 3:
		memmove(bytes + at, bytes + at + length, size - at - length);
		return size - length;
	default:
		return at + 1;
	}
}

TEST(every_parser_keeps_its_properties_on_damaged_input)
{
	struct random random = { 1 };

	for (const struct parser *parser = parsers; parser->name; parser++) {
		for (int round = 0; round < 1500; round++) {
			AUTO_FREE uint8_t *bytes = (uint8_t *)copy_string(parser->sample);
			size_t size = strlen(parser->sample);

			for (int changes = round % 4; changes > 0; changes--)
				size = mutate(bytes, size, &random);
			parser->feed(bytes, size);
		}
	}
}
