/* The code of a line or a function. Each experiment asks for some, so the answers are indexed. */
#include "lib/symbols/internal.h"

static uint64_t line_key(const char *file, int line)
{
	return hash_pair(KEY(file), line);
}

static uint64_t function_key(const struct function *function)
{
	return hash_word(line_key(function->file, function->line), KEY(function->name));
}

static void index_lines(struct unit *unit)
{
	for (size_t i = 0; i + 1 < unit->rows.count; i++) {
		const struct row *row = &unit->rows.items[i];

		if (row->file && row->address < row[1].address)
			PUSH(&unit->by_line,
			     { line_key(row->file, row->line), { row->address, row[1].address } });
	}
	EACH (span, &unit->spans) {
		const struct scope *scope = &unit->scopes.items[span->scope];

		if (scope->call_file)
			PUSH(&unit->by_line,
			     { line_key(scope->call_file, scope->call_line), span->span });
	}
	SORT(&unit->by_line, compare_addresses);
}

static void index_functions(struct unit *unit)
{
	EACH (span, &unit->spans)
		if (unit->scopes.items[span->scope].kind != SCOPE_BLOCK)
			PUSH(&unit->by_function,
			     { function_key(unit_function(unit, span->scope)), span->span });
	SORT(&unit->by_function, compare_addresses);
}

static void add_keyed(const keyed_span_list *index, uint64_t key, span_list *spans)
{
	for (size_t i = COUNT_UP_TO(index, key); i-- && index->items[i].key == key;)
		PUSH(spans, index->items[i].span);
}

void module_line_spans(struct module *module, const char *file, int line, span_list *spans)
{
	EACH (unit, &module->units) {
		if (unit->has_scopes && unit->has_rows && unit->by_line.count == 0)
			index_lines(unit);
		add_keyed(&unit->by_line, line_key(file, line), spans);
	}
}

static void add_symbol_spans(struct module *module, const char *name, span_list *spans)
{
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);
	/* The last word of a name survives mangling, which spares most of the work. */
	const char *word = strpbrk(name, "<{(") ? "" :
			   strrchr(name, ':')	? strrchr(name, ':') + 1 :
						  name;

	if (strstr(name, "operator") || strchr(name, '~'))
		word = "";
	for (size_t i = 0; i < count; i++)
		if (strstr(symbols[i].raw_name, word) && symbol_name(&symbols[i]) == name)
			PUSH(spans, symbols[i].span);
}

void module_function_spans(struct module *module, const struct function *function, span_list *spans)
{
	if (!function->file) {
		add_symbol_spans(module, function->name, spans);
		return;
	}
	EACH (unit, &module->units) {
		if (unit->by_function.count == 0)
			index_functions(unit);
		add_keyed(&unit->by_function, function_key(function), spans);
	}
}
