#include "lib/track/visits.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/linux/maps.h"
#include "lib/linux/perf.h"
#include "lib/linux/proc.h"

#include <errno.h>

/* Of four. A front end can set a watchpoint without our knowing. */
enum { MOST_REGISTERS = 2 };

#define NO_REGISTER "there are hardware breakpoints for only two addresses"

static struct visited_point *find_point(const struct visits *visits, const char *name)
{
	EACH (point, &visits->points)
		if (point->name == name)
			return point;
	return NULL;
}

void visits_add(struct visits *visits, const char *name, const char *addresses,
		const char *obstacle)
{
	struct visited_point *point = find_point(visits, name_of(name)) ?:
					      PUSH(&visits->points, { .name = name_of(name) });
	char *end;

	if (*obstacle)
		point->obstacle = name_of(obstacle);
	for (uint64_t address; (address = strtoull(addresses, &end, 16)); addresses = end)
		PUSH(&point->addresses, address);
}

static void unwatch(struct visited_point *point)
{
	EACH (breakpoint, &point->breakpoints)
		close(*breakpoint);
	CLEAR(&point->breakpoints);
	CLEAR(&point->watched);
}

static void watch(struct visited_point *point, const pid_list *threads, uint64_t address)
{
	PUSH(&point->watched, address);
	EACH (tid, threads) {
		const int breakpoint = perf_open_breakpoint(*tid, address, false);

		if (breakpoint >= 0)
			PUSH(&point->breakpoints, breakpoint);
		else if (errno != ESRCH)
			point->obstacle = NO_REGISTER;
	}
}

static bool is_code_of(const mapping_list *maps, const char *program, uint64_t address)
{
	const struct mapping *mapping = maps_at(maps, address);

	return mapping->is_code && strcmp(mapping->path, program) == 0;
}

/* Where the program's file begins in memory, or 0 if its code is not there. */
static uint64_t base_of(const mapping_list *maps, const char *program)
{
	uint64_t base = 0;

	EACH (mapping, maps) {
		if (strcmp(mapping->path, program) != 0)
			continue;
		base = base ?: mapping->span.begin;
		if (mapping->is_code)
			return base;
	}
	return 0;
}

/* GDB has the last run's addresses, or before any run and after a rebuild the file's own. */
static uint64_t moved(const mapping_list *maps, const char *program, uint64_t last_base,
		      uint64_t address)
{
	const uint64_t base = base_of(maps, program);
	const uint64_t guesses[] = { address - last_base + base, address, address + base };

	for (size_t i = 0; i < COUNT_OF(guesses); i++)
		if (is_code_of(maps, program, guesses[i]))
			return guesses[i];
	return address;
}

void visits_watch(struct visits *visits, pid_t pid, bool is_new)
{
	AUTO_FREE char *link = text_format("/proc/%d/exe", pid), *path = realpath(link, NULL);
	const char *program = path ?: "?";
	AUTO_FREE mapping_list maps = maps_of(pid);
	AUTO_FREE pid_list threads = threads_of(pid);
	size_t used = 0;

	EACH (point, &visits->points) {
		unwatch(point);
		if (!point->obstacle && used + point->addresses.count > MOST_REGISTERS)
			point->obstacle = NO_REGISTER;
		EACH (address, &point->addresses) {
			if (is_new)
				*address = moved(&maps, program, visits->base, *address);
			if (!point->obstacle)
				watch(point, &threads, *address);
		}
		if (point->obstacle)
			unwatch(point);
		used += point->watched.count;
	}
	visits->base = base_of(&maps, program);
}

const char *visits_read(const struct visits *visits, const struct visited_point *now,
			uint64_t *count)
{
	const struct visited_point *point = find_point(visits, now->name);

	*count = 0;
	if (now->obstacle || (point && point->obstacle))
		return now->obstacle ?: point->obstacle;
	if (!point || !point->watched.count)
		return now->addresses.count ? "it is counted from this stop on" :
					      "its code is not loaded, or was not at the last stop";
	/* At an exit, GDB forgets the addresses in libraries. */
	if (now->addresses.count &&
	    (now->addresses.count != point->watched.count ||
	     memcmp(now->addresses.items, point->watched.items,
		    point->watched.count * sizeof *point->watched.items) != 0))
		return "its code has moved, so it is counted from this stop on";
	EACH (breakpoint, &point->breakpoints)
		*count += perf_read_count(*breakpoint);
	return NULL;
}

void visits_clear(struct visits *visits)
{
	EACH (point, &visits->points) {
		unwatch(point);
		CLEAR(&point->addresses);
	}
	CLEAR(&visits->points);
}
