#include "lib/control/markers.h"

#include "lib/base/text.h"
#include "lib/control/java_markers.h"
#include "lib/control/scope.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

static void note_place(struct marker *marker, const struct source_frame *source)
{
	const char *typed = marker->search.location.function;
	const struct function *function = &source->function;

	if (typed && function->name && function_name_matches(function->name, typed)) {
		const char *declared = location_of(function->file, function->line);
		AUTO_FREE char *label =
			text_format("%s%s%s", function->name, declared ? " at " : "",
				    declared ? path_base(declared) : "");

		table_set(&marker->functions, KEY(declared ?: function->name), 0, name_of(label));
	}
	if (!marker->place)
		marker->place =
			location_of(source->file, source->line) ?: name_of(source->function.name);
	if (marker->point && !marker->point->place)
		marker->point->place = marker->place;
}

static bool are_alike(const operation_list *a, const operation_list *b)
{
	return a->count == b->count &&
	       (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

/* Inlined calls can start at one address, and a visit counts once. */
static bool is_counted(const spot_list *spots, const struct spot *spot)
{
	for (size_t i = spots->count; i-- && spots->items[i]->tally == spot->tally;)
		if (spots->items[i]->file == spot->file &&
		    spots->items[i]->address == spot->address &&
		    are_alike(&spots->items[i]->condition, &spot->condition))
			return true;
	return false;
}

/* It takes over the spot's condition. `function` is the one whose names the clauses use, or NULL.
 */
static struct error *add_spot(struct markers *markers, const struct marker *marker,
			      struct spot spot, const char *function)
{
	const struct point_request *request = marker->request;
	struct viewpoint viewpoint = { spot.file->module, spot.address, function };
	const char *place = request->location.text ?: request->name;

	if (!request->bytecode)
		viewpoint = clauses_viewpoint(&request->clauses, viewpoint);
	spot.address = viewpoint.address;
	if (code_map_around(spot.file, spot.address))
		spot.address =
			code_map_past_stack_check(spot.file->map, spot.file->module, spot.address);
	marker->point->has_no_lanes |= spot.file->is_bare;

	struct error *error =
		clause_compile("if", request->clauses.condition, place, viewpoint, &spot.condition) ?:
			clause_compile("key", request->clauses.key, place, viewpoint, &spot.key);

	spot.point = marker->point;
	spot.tally = marker->tally;
	spot.breakpoint = request->breakpoint;
	if (!error && !is_counted(&markers->counting->spots, &spot)) {
		counting_add(markers->counting, spot);
		return NULL;
	}
	CLEAR(&spot.condition);
	CLEAR(&spot.key);
	return error;
}

/* GDB gives an address alone. Of the calls that are inlined there, this is the one that was meant.
 */
static const char *function_meant(const struct marker *marker, const struct source_frame *frames,
				  size_t count)
{
	const struct location *location = &marker->search.location;

	for (size_t i = 0; i < count; i++)
		if (location->function ?
			    function_name_matches(frames[i].function.name, location->function) :
			    location->file && path_ends_with(frames[i].file, location->file) &&
				    frames[i].line == location->line)
			return frames[i].function.name;
	return NULL;
}

static struct error *adopt_address(struct markers *markers, struct marker *marker, struct spot spot,
				   uint64_t bias)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	const char *bytecode = marker->request->bytecode;
	const struct code_map *map = code_map_around(spot.file, spot.address);
	const struct mapped_function *function = code_map_function(map, spot.address);

	if (function && !function->is_opaque && !code_map_starts_at(map, spot.address))
		return error_advise(
			error_new("%s lies inside an instruction of %s", marker->point->name,
				  spot.file->path),
			"GDB may have the symbols of another build. Load the program again with `file`.");

	struct error *error =
		bytecode ? condition_read(bytecode, bias + spot.address, &spot.condition) : NULL;

	if (error) {
		CLEAR(&spot.condition);
		return error;
	}

	const size_t count = spot.file->is_system ?
				     0 :
				     module_frames_at(spot.file->module, spot.address, frames);

	TRY(add_spot(markers, marker, spot, function_meant(marker, frames, count)));
	marker->search.found = true;
	if (count)
		note_place(marker, &frames[0]);
	return NULL;
}

/* HotSpot has a `run` and a `work` of its own, but its C functions have an underscore. */
static bool would_mistake(const struct code_file *file, const struct location *location)
{
	return file->is_jdk && location_to_java(location, &(struct coz_java_request){ 0 }) &&
	       !(location->function && strchr(location->function, '_'));
}

/* GDB has looked in every module of its process, and its word is final there. */
static struct error *adopt_addresses(struct markers *markers, struct marker *marker,
				     const struct process *process)
{
	EACH (loaded, &process->modules) {
		struct code_file *file = code_file(markers->sites->code, loaded->module);

		if (!file || !code_module(file) || would_mistake(file, &marker->search.location))
			continue;
		table_set(&marker->searched, file->number, 0, file);
		marker->search.saw_debug_info |=
			!file->is_system && module_has_debug_info(file->module);
		EACH (absolute, &marker->request->addresses) {
			const struct spot spot = { file, *absolute - loaded->bias,
						   .image = marker->request->bytecode ?
								    process->image :
								    0 };

			if (!path_is_runtime(file->path) &&
			    module_code_at(file->module, spot.address).size)
				TRY(adopt_address(markers, marker, spot, loaded->bias));
		}
	}
	return NULL;
}

struct error *markers_create(struct markers *markers, const struct options *options,
			     const struct process *debugged)
{
	const bool may_be_elsewhere = options->join;

	EACH (point, &markers->points->list) {
		(*point)->is_wanted = (*point)->has_macro;
		(*point)->mechanism = (*point)->has_macro ? MECHANISM_MACRO : MECHANISM_PENDING;
	}
	EACH (location, &options->fixed)
		PUSH(&markers->list,
		     (struct marker){
			     .search = { *location, FOR_EXPERIMENT,
					 .found = may_be_elsewhere || options->fixed_by_chance } });
	EACH (assumed, &options->assumed)
		PUSH(&markers->list,
		     (struct marker){ .search = { assumed->location, FOR_EXPERIMENT },
				      .assumption = 1 << (assumed - options->assumed.items) });
	EACH (name, &options->focus.under) {
		const struct location location = { LOCATION_FUNCTION, *name, .function = *name };

		PUSH(&markers->list, (struct marker){ .search = { location, FOR_EXPERIMENT,
								  .found = may_be_elsewhere },
						      .only_narrows = true });
	}
	EACH (request, &options->points) {
		struct marker *marker = PUSH(
			&markers->list,
			(struct marker){ request, .search = { request->location, FOR_POINT } });

		marker->tally =
			points_tally(markers->points, request->name, request->kind, &marker->point);
		if (debugged && request->addresses.count)
			TRY(adopt_addresses(markers, marker, debugged));
	}
	return NULL;
}

static void fix_code(struct markers *markers, const struct marker *marker, struct code_file *file,
		     const struct source_frame *source)
{
	if (marker->only_narrows)
		return;

	struct candidate *candidate =
		sites_name(markers->sites, file, source,
			   marker->search.location.kind == LOCATION_FUNCTION ? SUBJECT_FUNCTION :
									       SUBJECT_LINE);

	candidate->assumptions |= marker->assumption;
	candidate->is_fixed |= !marker->assumption;
}

static struct error *search_file(struct markers *markers, struct marker *marker,
				 struct code_file *file, bool is_in_load)
{
	const struct location *location = &marker->search.location;
	/* A search must not read the debug info of every library to learn whose it is. */
	const bool is_foreign =
		file->is_system && !(markers->sites->code->options->binary_scope.count &&
				     code_file_in_scope(markers->sites->code, file));

	if (table_get(&marker->searched, file->number, 0) ||
	    (marker->request && !marker->request->has_location))
		return NULL;
	table_set(&marker->searched, file->number, 0, file);
	/* The runtime has a wrapper by the name of many a libc function. */
	if (!code_module(file) || path_is_runtime(file->path) || would_mistake(file, location) ||
	    (location->kind == LOCATION_ADDRESS && !file->is_executable) ||
	    (is_foreign && marker->search.found))
		return NULL;
	search_module(&marker->search, code_module(file), is_foreign);
	EACH (match, &marker->search.matches) {
		note_place(marker, &match->source);
		if (marker->request)
			TRY(add_spot(
				markers, marker,
				(struct spot){ file, match->address, .is_in_load = is_in_load },
				match->source.function.name));
		else
			fix_code(markers, marker, file, &match->source);
	}
	return NULL;
}

struct error *markers_apply(struct markers *markers, struct process *process)
{
	struct error *first = NULL;

	EACH (marker, &markers->list) {
		/* A point counts in the load only if the program does not have it. */
		if (process->is_load && (!marker->request || marker->search.found))
			continue;
		EACH (loaded, &process->modules) {
			struct code_file *file = code_file(markers->sites->code, loaded->module);

			if (file)
				first = error_first(first, search_file(markers, marker, file,
								       process->is_load));
		}
	}
	if (process_has_file(process, markers->sites->code, path_is_jvm))
		java_markers_meet(markers, process);
	return error_first(first, counting_apply(markers->counting, process));
}

static void take_java_match(struct markers *markers, struct marker *marker, struct code_file *file,
			    uint64_t address)
{
	struct source_frame frames[MOST_INLINED_FRAMES];

	if (!file->source->frames_at(file, address, frames))
		frames[0] = (struct source_frame){ .function.name =
							   file->source->symbol_at(file, address) };
	marker->search.found = true;
	note_place(marker, &frames[0]);
	if (!marker->request)
		fix_code(markers, marker, file, &frames[0]);
	else if (marker->point->mechanism < MECHANISM_BYTECODE)
		marker->point->mechanism = MECHANISM_BYTECODE;
}

void markers_update(struct markers *markers)
{
	EACH (marker, &markers->list) {
		for (; marker->finding && marker->java_matches < COZ_MAX_JAVA_MATCHES;
		     marker->java_matches++) {
			const coz_place place = marker->finding->matches[marker->java_matches];
			struct code_file *file =
				code_file(markers->sites->code, coz_place_module(place));

			if (!file || !code_file_is_classes(file) ||
			    !file->source->symbol_at(file, coz_place_address(place)))
				break;
			take_java_match(markers, marker, file, coz_place_address(place));
		}
	}
}

struct error *marker_explain_failure(const struct markers *markers, const struct marker *marker)
{
	return java_marker_explain_absence(markers, marker) ?:
							      search_explain_failure(&marker->search);
}

struct error *markers_check(struct markers *markers, const struct process *process)
{
	EACH (marker, &markers->list)
		if (!marker->search.found && marker->search.location.text && !marker->finding &&
		    (!search_may_succeed_later(&marker->search) ||
		     !(process_may_load_more(process, markers->sites->code) ||
		       (marker->request && markers->sites->code->options->load))))
			return marker_explain_failure(markers, marker);
	return NULL;
}

void markers_clear(struct markers *markers)
{
	counting_stop(markers->counting);
	EACH (marker, &markers->list) {
		table_clear(&marker->searched, NULL);
		table_clear(&marker->functions, NULL);
		search_clear(&marker->search);
	}
	CLEAR(&markers->list);
	markers->newest_jvm = 0;
	markers->has_asked_jvms = false;
}
