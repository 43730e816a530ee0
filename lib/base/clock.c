#include "lib/base/clock.h"

#include "lib/base/memory.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

uint64_t clock_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_since_epoch(void)
{
	return read_clock(CLOCK_REALTIME);
}

uint64_t clock_tick(void)
{
	struct timespec resolution = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec;
}

struct error *duration_parse(const char *text, uint64_t *duration)
{
	static const struct {
		const char *name;
		double size;
	} units[] = { { "", 1e9 }, { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 } };
	const size_t digits = strspn(text, "0123456789.");
	char *unit;
	const double value = strtod(text, &unit);

	for (size_t i = 0; digits && unit == text + digits && i < COUNT_OF(units); i++) {
		if (strcmp(unit, units[i].name) == 0 && value * units[i].size < 1e18) {
			*duration = (uint64_t)(value * units[i].size);
			return NULL;
		}
	}
	return error_advise(error_new("\"%s\" is not a duration", text),
			    "Write it like 500ms, 20s or 2m.");
}

struct duration_text duration_format(double duration)
{
	static const struct {
		const char *name;
		double size, below;
	} units[] = { { "ns", 1, 999.5 }, { "us", 1e3, 999.5 }, { "ms", 1e6, 999.5 },
		      { "s", 1e9, 180 },  { "min", 60e9, 180 }, { "h", 3600e9, 0 } };
	struct duration_text result;
	size_t i = 0;

	while (i + 1 < COUNT_OF(units) && duration / units[i].size >= units[i].below)
		i++;

	const double value = duration / units[i].size;

	snprintf(result.text, sizeof result.text, "%.*f %s", i > 0 && value < 99.95, value,
		 units[i].name);
	return result;
}
