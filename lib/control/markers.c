#include "lib/control/markers.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/control/perf.h"

#include <errno.h>

static void note_place(struct marker *marker, const struct source_frame *source)
{
	AUTO_FREE char *place = source->file ? text_format("%s:%d", source->file, source->line) :
					       copy_string(source->function.name);

	if (!marker->place)
		marker->place = name_of(place);
	if (marker->point && !marker->point->place)
		marker->point->place = marker->place;
}

static void add_spot(struct marker *marker, struct code_file *file, uint64_t address)
{
	EACH (spot, &marker->spots)
		if (spot->file == file && spot->address == address)
			return;
	PUSH(&marker->spots, (struct spot){ file, address });
	marker->point->mechanism = marker_mechanism(marker);
}

static void mark_searched(struct marker *marker, struct code_file *file)
{
	if (!table_get(&marker->searched, file->number, 0))
		table_put(&marker->searched, file->number, 0, file);
}

/* GDB has looked in every module of its process, and its word is final there. */
static void adopt_addresses(struct marker *marker, struct code *code, const struct process *process)
{
	EACH (loaded, &process->modules) {
		struct code_file *file = code_file(code, loaded->module);
		struct module *module = file ? code_module(file) : NULL;
		struct source_frame frames[MOST_INLINED_FRAMES];

		if (!module)
			continue;
		mark_searched(marker, file);
		marker->search.saw_debug_info |= !file->is_system && module_has_debug_info(module);
		EACH (absolute, &marker->request->addresses) {
			const uint64_t address = *absolute - loaded->bias;

			if (!module_code_at(module, address).size)
				continue;
			add_spot(marker, file, address);
			marker->search.found = true;
			if (!file->is_system && module_frames_at(module, address, frames))
				note_place(marker, &frames[0]);
		}
	}
}

void markers_create(struct markers *markers, const struct options *options,
		    const struct process *debugged)
{
	EACH (point, &markers->points->list)
		(*point)->is_wanted = (*point)->arrivals.counters.count > 0;
	EACH (request, &options->points) {
		struct marker marker = { request, .search = { request->location, FOR_POINT } };

		marker.tally =
			points_tally(markers->points, request->name, request->kind, &marker.point);
		marker.point->mechanism = marker_mechanism(&marker);
		if (debugged && request->addresses.count)
			adopt_addresses(&marker, markers->candidates->code, debugged);
		PUSH(&markers->list, marker);
	}
	EACH (location, &options->fixed)
		PUSH(&markers->list, (struct marker){ .search = { *location, FOR_EXPERIMENT } });
}

static void search_file(struct markers *markers, struct marker *marker, struct code_file *file)
{
	const struct location *location = &marker->search.location;
	const bool is_foreign =
		file->is_system && !code_file_in_scope(markers->candidates->code, file);

	if (table_get(&marker->searched, file->number, 0) ||
	    (marker->request && !marker->request->has_location))
		return;
	mark_searched(marker, file);
	/* The runtime has a wrapper by the name of many a libc function. */
	if (!code_module(file) || strcmp(path_base(file->path), "libcoz.so") == 0 ||
	    (location->kind == LOCATION_ADDRESS && !file->is_executable) ||
	    (is_foreign && marker->search.found))
		return;
	search_module(&marker->search, code_module(file), is_foreign);
	EACH (match, &marker->search.matches) {
		note_place(marker, &match->source);
		if (marker->request)
			add_spot(marker, file, match->address);
		else
			candidates_fix(markers->candidates, file, &match->source,
				       location->kind == LOCATION_FUNCTION);
	}
}

static bool is_watched(const struct marker *marker, struct spot spot, const struct process *process,
		       bool is_inherited)
{
	EACH (watch, &marker->watches)
		if (watch->spot.file == spot.file && watch->spot.address == spot.address &&
		    (watch->process == process->serial ||
		     (is_inherited && watch->image == process->image &&
		      watch->opened < process->began)))
			return true;
	return false;
}

static struct error *explain_watch_failure(const struct marker *marker)
{
	AUTO_FREE char *action =
		text_format("count visits to %s with a hardware breakpoint", marker->request->name);

	if (errno != ENOSPC)
		return error_advise(perf_explain(action), "COZ_PROGRESS in the source needs none.");
	return error_advise(
		error_new("cannot %s: all four are in use", action),
		"This point alone has %zu address%s. Choose fewer points, or code that is "
		"not inlined.",
		marker->spots.count, marker->spots.count == 1 ? "" : "es");
}

static struct error *watch_spot(struct marker *marker, struct spot spot,
				const struct process *process, uint64_t bias)
{
	AUTO_FREE pid_list threads = threads_of(process->pid);

	EACH (thread, &threads) {
		const int event = perf_open_breakpoint(*thread, bias + spot.address);

		if (event < 0 && errno != ESRCH)
			return explain_watch_failure(marker);
		if (event < 0)
			continue;
		PUSH(&marker->watches,
		     (struct watch){ event, spot, process->serial, process->image, clock_now() });
		PUSH(&marker->tally->events, event);
	}
	return NULL;
}

struct error *markers_apply(struct markers *markers, struct process *process)
{
	for (size_t i = 0; i < process->modules.count && !process->is_load; i++) {
		const struct coz_loaded_module *loaded = &process->modules.items[i];
		struct code_file *file = code_file(markers->candidates->code, loaded->module);

		EACH (marker, &markers->list) {
			if (file)
				search_file(markers, marker, file);
			EACH (spot, &marker->spots) {
				if (spot->file != file ||
				    is_watched(marker, *spot, process,
					       i < process->inherited_modules) ||
				    !process_is_genuine(markers->processes, process))
					continue;
				TRY(watch_spot(marker, *spot, process, loaded->bias));
				candidates_note_trap(markers->candidates, file, spot->address);
			}
		}
	}
	return NULL;
}

bool process_may_load_more(struct code *code, const struct process *process)
{
	EACH (loaded, &process->modules) {
		struct code_file *file = code_file(code, loaded->module);

		if (file && !file->is_system && code_module(file) &&
		    module_may_load_more(code_module(file)))
			return true;
	}
	return false;
}

struct error *markers_check(struct markers *markers, const struct process *process)
{
	EACH (marker, &markers->list)
		if (!marker->search.found && marker->search.location.text &&
		    (!search_may_succeed_later(&marker->search) ||
		     !process_may_load_more(markers->candidates->code, process)))
			return search_explain_failure(&marker->search);
	return NULL;
}

static void end_watch(struct marker *marker, size_t index)
{
	struct tally *tally = marker->tally;
	const int event = marker->watches.items[index].event;

	tally->retired += perf_read_count(event);
	for (size_t i = tally->events.count; i--;)
		if (tally->events.items[i] == event)
			tally->events.items[i] = tally->events.items[--tally->events.count];
	close(event);
	marker->watches.items[index] = marker->watches.items[--marker->watches.count];
}

void markers_sweep(struct markers *markers)
{
	EACH (marker, &markers->list) {
		for (size_t i = marker->watches.count; i--;) {
			bool is_in_use = false;

			EACH (process, &markers->processes->list)
				is_in_use |= (*process)->image == marker->watches.items[i].image;
			if (!is_in_use)
				end_watch(marker, i);
		}
	}
}

void markers_clear(struct markers *markers)
{
	EACH (marker, &markers->list) {
		while (marker->watches.count)
			end_watch(marker, marker->watches.count - 1);
		CLEAR(&marker->watches);
		CLEAR(&marker->spots);
		table_clear(&marker->searched, NULL);
		search_clear(&marker->search);
	}
	CLEAR(&markers->list);
}

const char *marker_mechanism(const struct marker *marker)
{
	return marker->spots.count ? "hardware breakpoint" : "pending";
}
