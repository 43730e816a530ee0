/* Finds a location in a module, as GDB would. */
#include "lib/symbols/location.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/internal.h"

#include <ctype.h>
#include <dwarf.h>
#include <libiberty/demangle.h>

static void add_match(struct search *search, uint64_t address, struct source_frame source)
{
	EACH (match, &search->matches)
		if (match->address == address && match->source.file == source.file &&
		    match->source.function.name == source.function.name)
			return;
	PUSH(&search->matches, (struct match){ address, source });
}

static int enclosing_function(const struct unit *unit, int scope)
{
	while (scope != NO_SCOPE && unit->scopes.items[scope].kind == SCOPE_BLOCK)
		scope = unit->scopes.items[scope].parent;
	return scope;
}

static struct source_frame source_in_scope(struct unit *unit, int scope, const char *file, int line)
{
	const int function = enclosing_function(unit, scope);

	return (struct source_frame){ file, line,
				      function == NO_SCOPE ?
					      (struct function){ .name = name_of("?") } :
					      *unit_function(unit, function) };
}

static void note_line(struct search *search, const char *file, int line)
{
	search->known_file = file;
	if (line < search->location.line && line > search->line_before)
		search->line_before = line;
	if (line > search->location.line && (!search->line_after || line < search->line_after))
		search->line_after = line;
}

static bool unit_mentions(struct unit *unit, const struct search *search)
{
	const char *base = path_base(search->location.file);
	Dwarf_Files *files;
	size_t count;
	bool found = false;

	if (dwarf_getsrcfiles(&unit->die, &files, &count) != 0)
		return unit->go_function_count;
	for (size_t i = 0; i < count && !found; i++) {
		const char *file = dwarf_filesrc(files, i, NULL, NULL);

		if (file && strcmp(path_base(file), base) == 0)
			found = path_ends_with(unit_path(unit, file), search->location.file);
	}
	return found;
}

static void match_line_in_unit(struct search *search, struct module *module, struct unit *unit,
			       int line)
{
	const bool for_point = search->purpose == FOR_POINT;
	const char *last_file = NULL;
	bool is_wanted_file = false;
	AUTO_FREE VECTOR(int) scopes_done = { 0 };

	unit_read_rows(unit);
	EACH (row, &unit->rows) {
		if (row->file != last_file)
			is_wanted_file =
				row->file && path_ends_with(row->file, search->location.file);
		last_file = row->file;
		if (!is_wanted_file || (for_point && !row->is_statement))
			continue;
		/* An experiment needs instructions; a mere mark in the table has none. */
		if (!for_point && row + 1 < unit->rows.items + unit->rows.count &&
		    row[1].address == row->address)
			continue;
		/* Rows of code that the linker dropped are left near address 0. */
		if (module_unit_at(module, row->address) != unit)
			continue;
		note_line(search, row->file, row->line);
		if (row->line != line)
			continue;

		const int scope = unit_scope_at(unit, row->address);
		bool is_new = true;

		EACH (done, &scopes_done)
			is_new &= *done != scope;
		PUSH(&scopes_done, scope);
		if (is_new)
			add_match(search, row->address,
				  source_in_scope(unit, scope, row->file, line));
	}
}

/* A line whose only code is a call that was inlined. */
static void match_inlined_calls(struct search *search, struct unit *unit)
{
	unit_read_scopes(unit);
	EACH (scope, &unit->scopes) {
		if (!scope->call_file || !path_ends_with(scope->call_file, search->location.file))
			continue;
		note_line(search, scope->call_file, scope->call_line);
		if (scope->call_line == search->location.line)
			add_match(search, scope->entry,
				  source_in_scope(unit, scope->parent, scope->call_file,
						  scope->call_line));
	}
}

static void search_line(struct search *search, struct module *module)
{
	AUTO_FREE unit_list likely =
		module_units_mentioning(module, path_base(search->location.file), true);
	AUTO_FREE unit_list units = { 0 };

	EACH (unit, &likely)
		if (unit_mentions(*unit, search))
			PUSH(&units, *unit);
	EACH (unit, &units)
		match_line_in_unit(search, module, *unit, search->location.line);
	if (search->purpose == FOR_EXPERIMENT || search->matches.count == 0)
		EACH (unit, &units)
			match_inlined_calls(search, *unit);
	if (search->purpose == FOR_EXPERIMENT || search->matches.count || !search->line_after)
		return;

	/* Slide to the next line with code, but never into the next function. */
	const int next = search->line_after;
	size_t kept = 0;

	EACH (unit, &units)
		match_line_in_unit(search, module, *unit, next);
	EACH (match, &search->matches)
		if (match->source.function.line &&
		    match->source.function.line <= search->location.line)
			search->matches.items[kept++] = *match;
	search->matches.count = kept;
}

static bool is_wanted_function(const struct search *search, const struct function *function)
{
	const struct location *wanted = &search->location;

	return function_name_matches(function->name, wanted->function) &&
	       (!wanted->file || (function->file && path_ends_with(function->file, wanted->file)));
}

/* A name that is not mangled has no overloads. */
static bool has_wanted_parameters(const struct search *search, const char *raw_name)
{
	const char *wanted = search->location.parameters;
	AUTO_FREE char *plain =
		wanted && raw_name ? cplus_demangle(raw_name, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS) :
				     NULL;

	if (plain && strstr(plain, " [clone"))
		*strstr(plain, " [clone") = '\0';
	return !plain || parameters_in(plain) == wanted;
}

/* Compilers make these of a function's rare paths, of a coroutine's body and of a parallel region.
 */
static bool is_later_part(const char *raw_name)
{
	static const char *const marks[] = { ".part.",	".cold",    ".actor",	 ".destroy",
					     ".resume", ".cleanup", "._omp_fn.", ".omp_outlined" };

	for (size_t i = 0; raw_name && i < COUNT_OF(marks); i++)
		if (strstr(raw_name, marks[i]) && !strstr(raw_name, "$"))
			return true;
	return false;
}

/* GCC may split the body off a function, and inline it back or jump to it. The
 * part has the function's name, but entering it is no new call. */
static bool continues_same_call(struct module *module, struct unit *unit, int index)
{
	const struct scope *scope = &unit->scopes.items[index];
	const struct function *function = unit_function(unit, index);

	if (unit->go_function_count)
		return false;
	if (is_later_part(unit_mangled_name(unit, index)) || unit_resumes_coroutine(unit, index))
		return true;
	if (scope->kind == SCOPE_FUNCTION) {
		const struct symbol *symbol = module_symbol_at(module, scope->entry);

		return symbol && is_later_part(symbol->raw_name) &&
		       !strstr(symbol->raw_name, ".cold");
	}

	const int caller = enclosing_function(unit, scope->parent);

	return caller != NO_SCOPE && unit_function(unit, caller)->name == function->name &&
	       scope->call_line == function->line;
}

static void search_scopes(struct search *search, struct module *module)
{
	AUTO_FREE index_list found =
		module_scopes_named(module, function_name_word(search->location.function));

	EACH (entry, &found) {
		const struct function *function = unit_function(entry->unit, entry->index);

		if (is_wanted_function(search, function) &&
		    has_wanted_parameters(search, unit_mangled_name(entry->unit, entry->index)) &&
		    (search->purpose == FOR_EXPERIMENT ||
		     !continues_same_call(module, entry->unit, entry->index)))
			add_match(
				search, entry->unit->scopes.items[entry->index].entry,
				(struct source_frame){ function->file, function->line, *function });
	}
}

static void add_address(struct search *search, struct module *module, uint64_t address,
			bool symbols_only)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	const size_t count = symbols_only ? 0 : module_frames_at(module, address, frames);
	const struct symbol *symbol = module_symbol_at(module, address);
	const struct source_frame bare = { .function.name =
						   symbol ? symbol_name(symbol) : name_of("?") };

	add_match(search, address, count ? frames[count - 1] : bare);
}

static void search_symbols(struct search *search, struct module *module, bool symbols_only)
{
	const char *typed = search->location.function;
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);
	/* A mangled name, or one with a suffix, is found under its readable form. */
	AUTO_FREE index_list found =
		module_symbols_named(module, function_name_word(readable_name(typed)));

	EACH (entry, &found) {
		const struct symbol *symbol = &symbols[entry->index];
		const struct function function = { .name = symbol_name(symbol) };

		if (strcmp(symbol->raw_name, typed) == 0 ||
		    (is_wanted_function(search, &function) && !is_later_part(symbol->raw_name) &&
		     has_wanted_parameters(search, symbol->raw_name)))
			add_address(search, module, symbol->span.begin, symbols_only);
	}
}

static bool is_fortran(struct unit *unit)
{
	const int language = unit ? dwarf_srclang(&unit->die) : 0;

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

/* Fortran ignores case, and its debug info is in lower case. */
static void search_fortran(struct search *search, struct module *module)
{
	const char *typed = search->location.function;
	AUTO_FREE char *lowered = copy_string(typed);
	size_t kept = 0;

	for (char *at = lowered; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (strcmp(lowered, typed) == 0)
		return;
	search->location.function = name_of(lowered);
	search_scopes(search, module);
	search->location.function = typed;
	EACH (match, &search->matches)
		if (is_fortran(module_unit_at(module, match->address)))
			search->matches.items[kept++] = *match;
	search->matches.count = kept;
}

void search_module(struct search *search, struct module *module, bool symbols_only)
{
	const struct location *location = &search->location;
	const bool has_debug_info = !symbols_only && module_has_debug_info(module);

	search->matches.count = 0;
	search->saw_debug_info |= has_debug_info;
	PUSH(&search->searched, module);
	search->is_indirect |= !search->found && location->function && !location->file &&
			       module_exports_indirectly(module, location->function);
	if (search->is_indirect)
		return;
	if (location->kind == LOCATION_ADDRESS && module_code_at(module, location->address).size)
		add_address(search, module, location->address, symbols_only);
	if (location->line && location->file && has_debug_info)
		search_line(search, module);
	if (location->function && has_debug_info)
		search_scopes(search, module);
	if (location->function && has_debug_info && !search->matches.count)
		search_fortran(search, module);
	if (location->function && !search->matches.count && !location->file)
		search_symbols(search, module, symbols_only);
	search->found |= search->matches.count > 0;
}

bool search_may_succeed_later(const struct search *search)
{
	return !search->known_file && !search->is_indirect;
}

void search_clear(struct search *search)
{
	CLEAR(&search->matches);
	CLEAR(&search->searched);
}
