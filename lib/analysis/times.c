#include "lib/analysis/times.h"

#include "lib/base/text.h"
#include "lib/symbols/paths.h"

static bool is_program(const struct analysis *analysis, const char *module)
{
	EACH (binary, &analysis->binaries)
		if ((*binary)->path == module)
			return (*binary)->kind == BINARY_PROGRAM ||
			       (*binary)->kind == BINARY_CLASSES;
	return false;
}

static bool is_requested(const struct times *times, const char *module)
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

/* A name is looked up in the file system, so each module is judged once. */
bool times_wants_module(struct times *times, const char *module)
{
	bool *is_wanted = table_get(&times->wanted, KEY(module), 0);

	if (!is_wanted) {
		is_wanted = table_ensure(&times->wanted, KEY(module), 0, sizeof *is_wanted);
		*is_wanted = is_requested(times, module);
	}
	return *is_wanted;
}

void times_add(struct times *times, struct time_row row)
{
	/* Lines in different copies of a template are one row. */
	const char *function =
		row.location && times->request->by == SUBJECT_LINE ? NULL : row.function;
	struct time_row *sum = table_get(&times->index, KEY(row.location),
					 hash_pair(KEY(function), KEY(row.module)));

	if (sum) {
		sum->samples += row.samples;
		sum->time += row.time;
		return;
	}
	sum = *PUSH(&times->rows, NEW(struct time_row));
	*sum = row;
	table_put(&times->index, KEY(row.location), hash_pair(KEY(function), KEY(row.module)), sum);
}

void times_add_subject(struct times *times, const struct subject *subject,
		       const struct usage *usage)
{
	const bool by_function = times->request->by == SUBJECT_FUNCTION;

	times->lacks_functions |= by_function && !subject->function;
	times_add(times, (struct time_row){ by_function ? subject->file : subject->location,
					    subject->function, NULL, usage->samples, usage->own });
}

static void add_addresses(struct times *times, const struct run *run)
{
	const bool by_function = times->request->by == SUBJECT_FUNCTION;

	EACH (each, &run->addresses) {
		const struct run_address *address = *each;

		times->samples += address->samples;
		times->time += address->time;
		if (times_wants_module(times, address->module))
			times_add(times,
				  (struct time_row){
					  by_function ? address->declared : address->location,
					  by_function ? address->symbol : address->function,
					  address->module, address->samples, address->time });
	}
}

/* For another profiler's run, or one that was killed early. */
static void add_usages(struct times *times, const struct run *run)
{
	EACH (entry, &run->usages) {
		const struct subject *subject =
			times->analysis->profile->subjects.items[(*entry)->subject];
		const struct usage *usage = &(*entry)->usage;

		if (subject->kind == SUBJECT_FUNCTION || !usage->own)
			continue;
		times->samples += usage->samples;
		times->time += usage->own;
		if (times_wants_module(times, NULL))
			times_add_subject(times, subject, usage);
	}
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
	table_clear(&times->wanted, free);
	CLEAR(&times->rows);
}
