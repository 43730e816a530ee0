/* Says why a search found nothing, and what the user may have meant. */
#include "lib/symbols/location.h"

#include "lib/base/suggest.h"
#include "lib/base/text.h"
#include "lib/symbols/downloads.h"
#include "lib/symbols/internal.h"
#include "lib/symbols/languages.h"

#include <inttypes.h>

/* In a larger module, functions that are only ever inlined are not worth the wait. */
enum { MOST_CODE_TO_INDEX = 1 << 20 };

static void offer_words(struct suggestions *suggestions, const struct table *index)
{
	for (size_t i = 0; i < index->capacity; i++)
		if (index->entries[i].value)
			suggestions_offer(suggestions, (const char *)index->entries[i].first);
}

static void offer_functions(struct suggestions *suggestions, struct module *module)
{
	uint64_t size = 0;

	EACH (each, &module->unit_spans)
		size += each->span.end - each->span.begin;
	if (size <= MOST_CODE_TO_INDEX)
		offer_words(suggestions, module_index_all_scopes(module));
	offer_words(suggestions, module_index_all_symbols(module));
}

static void offer_files(struct suggestions *suggestions, struct module *module)
{
	Dwarf_Files *files;
	size_t count;

	EACH (unit, &module->units) {
		for (size_t i = 0; dwarf_getsrcfiles(&unit->die, &files, &count) == 0 && i < count;
		     i++) {
			const char *base = path_base(dwarf_filesrc(files, i, NULL, NULL) ?: "");

			if (base[0] == suggestions->wanted[0])
				suggestions_offer(suggestions, name_of(base));
		}
	}
}

static struct error *suggest(const struct search *search, struct error *error)
{
	const struct location *location = &search->location;
	struct suggestions suggestions = { .wanted =
						   location->function ?
							   function_name_word(location->function) :
							   path_base(location->file) };

	EACH (module, &search->searched)
		(location->function ? offer_functions : offer_files)(&suggestions, *module);
	return suggestions_advise(&suggestions, error);
}

static struct error *explain_missing_line(const struct search *search)
{
	struct error *error = error_new("no code at %s", search->location.text);

	if (search->line_before && search->line_after)
		return error_advise(error, "The nearest lines with code are %d and %d.",
				    search->line_before, search->line_after);
	return error_advise(error, "The nearest line with code is %d.",
			    search->line_before ?: search->line_after);
}

const char *search_foreign_language(const struct search *search)
{
	return search->location.file && !search->known_file ?
		       language_of_source(search->location.file) :
		       NULL;
}

/* Why the debug info that would have had it was not there to be read. */
static bool advise_of_trouble(const struct search *search, struct error *error)
{
	EACH (module, &search->searched) {
		if ((*module)->debug_trouble)
			return error_advise(error, "%s.\n%s", (*module)->debug_trouble,
					    (*module)->debug_remedy);
		if (module_awaits_download(*module))
			return error_advise(
				error,
				"The debug info of %s is still being fetched. Try again in a while.",
				(*module)->path);
	}
	return false;
}

static const char *interpreted_language(const struct search *search)
{
	EACH (module, &search->searched)
		if (language_of_interpreter((*module)->path))
			return language_of_interpreter((*module)->path);
	return NULL;
}

struct error *search_explain_failure(const struct search *search)
{
	const struct location *location = &search->location;
	struct error *error;

	if (location->kind == LOCATION_ADDRESS)
		return error_advise(
			error_new("no code at address 0x%" PRIx64, location->address),
			"Give the address as nm or objdump shows it in the executable.");
	if (search->is_indirect)
		return error_advise(
			error_new("%s has several forms, of which the loader picks one",
				  location->text),
			"Name a line that calls it, or use `coz gdb`, which knows the choice.");
	if (search->known_file)
		return explain_missing_line(search);
	if (location->kind == LOCATION_LINE)
		error = error_new("no code from a source file named %s", location->file);
	else
		error = error_new("no function named %s", location->text);
	if (search_foreign_language(search))
		return language_advise(error, search_foreign_language(search));
	if ((!location->file || !strchr(location->file, '.')) && interpreted_language(search))
		return language_advise(error, interpreted_language(search));
	if (advise_of_trouble(search, error))
		return error;
	if (location->parameters && search->saw_debug_info)
		return error_advise(error, "Spell the types as `nm -C` does, or leave them out.");
	if (!search->saw_debug_info)
		return error_advise(
			suggest(search, error),
			"The program has no debug info. Build it with -g, and do not strip it.");
	suggest(search, error);
	return error->remedy ?
		       error :
		       error_advise(error, "Check the spelling, and that it was built with -g.");
}
