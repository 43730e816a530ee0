#include "lib/analysis/times.h"

#include "lib/base/text.h"
#include "lib/symbols/paths.h"

static bool is_program(const struct analysis *analysis, const char *module)
{
	EACH (binary, &analysis->binaries)
		if ((*binary)->path == module)
			return (*binary)->kind == BINARY_PROGRAM;
	return false;
}

bool times_wants_module(const struct times *times, const char *module)
{
	const struct time_request *request = times->request;

	/* Other profilers sample the program alone. */
	if (!module)
		return request->programs_only || request->modules.count == 0;
	if (!request->programs_only && request->modules.count == 0)
		return true;
	return (request->programs_only && is_program(times->analysis, module)) ||
	       binary_is_named(module, &request->modules);
}

void times_add(struct times *times, struct time_row row)
{
	const bool is_function = row.function && (times->request->by_function || !row.location);
	int line;
	const char *key = is_function		      ? row.function :
			  times->request->by_function ? location_file(row.location ?: "", &line) :
							row.location;
	const size_t known = times->index.count;
	struct time_row *sum =
		table_ensure(&times->index, KEY(key), KEY(row.module) + is_function, sizeof *sum);

	if (times->index.count > known) {
		*sum = row;
		times->lacks_functions |= times->request->by_function && !is_function;
		PUSH(&times->rows, sum);
		return;
	}
	sum->samples += row.samples;
	sum->time += row.time;
	sum->location = sum->location ?: row.location;
}

static void add_addresses(struct times *times, const struct run *run)
{
	const char *module = NULL;
	bool is_wanted = false;

	EACH (each, &run->addresses) {
		const struct run_address *address = *each;
		const bool is_inlined = address->symbol != address->function;

		times->samples += address->samples;
		times->time += address->time;
		if (address->module != module)
			is_wanted = times_wants_module(times, module = address->module);
		if (is_wanted && times->request->by_function)
			times_add(times, (struct time_row){ is_inlined ? NULL : address->location,
							    address->symbol, module,
							    address->samples, address->time });
		else if (is_wanted)
			times_add(times,
				  (struct time_row){ address->location, address->function, module,
						     address->samples, address->time });
	}
}

/* For another profiler's run, or one that was killed early. */
static void add_usages(struct times *times, const struct run *run)
{
	EACH (entry, &run->usages) {
		const struct subject *subject =
			times->analysis->profile->subjects.items[(*entry)->subject];
		const struct usage *usage = &(*entry)->usage;
		const uint64_t time = run->id ? usage->own : usage->samples * FOREIGN_SAMPLE;

		if (subject->is_function || !time)
			continue;
		times->samples += usage->samples;
		times->time += time;
		if (times_wants_module(times, NULL))
			times_add(times, (struct time_row){ subject->location, subject->function,
							    NULL, usage->samples, time });
	}
}

/* A function whose samples were all in inlined code has no line of its own yet. */
static void locate_functions(struct times *times)
{
	struct table locations = { 0 };

	EACH (subject, &times->analysis->profile->subjects)
		if ((*subject)->is_function && (*subject)->line)
			table_set(&locations, KEY((*subject)->function), 0, (*subject)->location);
	EACH (row, &times->rows)
		if (!(*row)->location && !is_system_library((*row)->module ?: ""))
			(*row)->location = table_get(&locations, KEY((*row)->function), 0);
	table_clear(&locations, NULL);
}

static struct error *check_module(const struct analysis *analysis, const char *typed)
{
	const name_list names = { &typed, 1, 1 };
	struct text known = { 0 };

	EACH (binary, &analysis->binaries)
		if (binary_is_named((*binary)->path, &names))
			return NULL;
	EACH (binary, &analysis->binaries)
		fprintf(text_stream(&known), " %s", path_base((*binary)->path));

	AUTO_FREE char *list = text_finish(&known);
	struct error *error = error_new("no sample fell in a module named %s", typed);

	return *list ? error_advise(error, "These have samples:%s", list) :
		       error_advise(error, "This profile names no modules. Leave -m out.");
}

struct error *times_add_up(struct times *times)
{
	const struct analysis *analysis = times->analysis;
	struct error *error = NULL;

	EACH (run, &analysis->profile->runs)
		if (analysis->included[(*run)->index])
			((*run)->addresses.count ? add_addresses : add_usages)(times, *run);
	if (times->request->by_function)
		locate_functions(times);
	EACH (typed, &times->request->modules)
		error = error ?: check_module(analysis, *typed);
	return error;
}

static int compare_rows(const void *a, const void *b)
{
	const struct time_row *first = *(struct time_row *const *)a,
			      *second = *(struct time_row *const *)b;

	return ORDER(second->time, first->time) ?:
		       strverscmp(first->location ?: "", second->location ?: "") ?:
		       strcmp(first->function ?: "", second->function ?: "");
}

void times_sort(struct times *times)
{
	SORT(&times->rows, compare_rows);
}

void times_clear(struct times *times)
{
	table_clear(&times->index, free);
	CLEAR(&times->rows);
}
