#include "lib/arch/timestamp.h"

#include "lib/arch/native.h"
#include "lib/base/clock.h"

#include <unistd.h>

struct instant {
	uint64_t cycles, time;
};

/* The closest of a few pairs, since we may be interrupted between the two clocks. */
static struct instant read_both(void)
{
	struct instant best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		const uint64_t before = native_timestamp(), time = clock_now();
		const uint64_t gap = native_timestamp() - before;

		if (gap < least) {
			least = gap;
			best = (struct instant){ before + gap / 2, time };
		}
	}
	return best;
}

double timestamp_rate(void)
{
	const struct instant first = read_both();

	usleep(3000);

	const struct instant last = read_both();

	return (double)(last.cycles - first.cycles) / (double)(last.time - first.time);
}
