/* A module's functions by the last word of their names, made only as far as searches need it. */
#include "lib/symbols/internal.h"

#include "lib/base/text.h"
#include "lib/symbols/location.h"

/* Past this many names it is quicker to index everything. */
enum { MOST_NARROW_SEARCHES = 8 };

/* The compiler writes such a word as it is, in a function's own name and in its mangled one. */
static bool is_plain_word(const char *word)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

	return *word && !word[strspn(word, letters)] && !starts_with(word, "operator");
}

static void add_entry(struct table *index, const char *word, struct index_entry entry)
{
	PUSH((index_list *)table_ensure(index, KEY(word), 0, sizeof(index_list)), entry);
}

static void index_unit(struct module *module, struct unit *unit)
{
	if (unit->is_indexed)
		return;
	unit->is_indexed = true;
	unit_read_scopes(unit);
	for (int i = 0; i < (int)unit->scopes.count; i++) {
		if (unit->scopes.items[i].kind == SCOPE_BLOCK)
			continue;

		/* Demangling would take most of the time. */
		const char *own = function_name_word(unit_unmangled_name(unit, i));

		add_entry(&module->scopes_by_word,
			  is_plain_word(own) ? own :
					       function_name_word(unit_function(unit, i)->name),
			  (struct index_entry){ unit, i });
	}
}

const struct table *module_index_all_scopes(struct module *module)
{
	EACH (unit, &module->units)
		index_unit(module, unit);
	return &module->scopes_by_word;
}

const struct table *module_index_all_symbols(struct module *module)
{
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);

	for (int i = module->symbols_by_word.count ? (int)count : 0; i < (int)count; i++)
		add_entry(&module->symbols_by_word, function_name_word(symbol_name(&symbols[i])),
			  (struct index_entry){ NULL, i });
	return &module->symbols_by_word;
}

static index_list copy_of(const struct table *index, const char *word)
{
	const index_list *found = table_get(index, KEY(word), 0);
	index_list copy = { 0 };

	for (size_t i = 0; found && i < found->count; i++)
		PUSH(&copy, found->items[i]);
	return copy;
}

static bool is_narrow(struct module *module, const char *word)
{
	return is_plain_word(word) && module->narrow_searches++ < MOST_NARROW_SEARCHES;
}

index_list module_scopes_named(struct module *module, const char *word)
{
	if (!is_narrow(module, word))
		return copy_of(module_index_all_scopes(module), word);

	AUTO_FREE unit_list units = module_units_mentioning(module, word, false);

	EACH (unit, &units)
		index_unit(module, *unit);
	return copy_of(&module->scopes_by_word, word);
}

index_list module_symbols_named(struct module *module, const char *word)
{
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);
	index_list found = { 0 };

	if (!is_narrow(module, word))
		return copy_of(module_index_all_symbols(module), word);
	for (int i = 0; i < (int)count; i++)
		if (strstr(symbols[i].raw_name, word) &&
		    function_name_word(symbol_name(&symbols[i])) == word)
			PUSH(&found, (struct index_entry){ NULL, i });
	return found;
}
