/* From an address to source, and from source to spans of code. */
#include "lib/symbols/internal.h"

#include "lib/base/table.h"

size_t module_frames_at(struct module *module, uint64_t address,
			struct source_frame frames[static MOST_INLINED_FRAMES])
{
	struct unit *unit = module_unit_at(module, address);
	const struct row *row = unit ? unit_row_at(unit, address) : NULL;
	size_t count = 0;

	if (!row)
		return 0;

	struct source_frame frame = { .file = row->file, .line = row->line };

	for (int index = unit_scope_at(unit, address); index != NO_SCOPE;) {
		const struct scope *scope = &unit->scopes.items[index];

		if (scope->kind != SCOPE_BLOCK) {
			frame.function = *unit_function(unit, index);
			/* In a longer chain, the outer calls are the user's. */
			if (count == MOST_INLINED_FRAMES)
				memmove(frames, frames + 1, --count * sizeof *frames);
			if (frame.file && frame.line)
				frames[count++] = frame;
			frame.file = scope->call_file;
			frame.line = scope->call_line;
		}
		index = scope->parent;
	}
	if (count == 0) {
		/* Assembly, or split debug info that has gone missing. */
		const struct symbol *symbol = module_symbol_at(module, address);

		frames[count++] = (struct source_frame){
			row->file,
			row->line,
			{ .name = symbol ? readable_name(symbol->raw_name) : name_of("?") }
		};
	}
	return count;
}

source_frame_list module_lines(struct module *module)
{
	source_frame_list lines = { 0 };
	struct table seen = { 0 };

	module_list_units(module);
	EACH (unit, &module->units) {
		unit_read_rows(unit);
		EACH (row, &unit->rows) {
			struct source_frame frames[MOST_INLINED_FRAMES];

			/* Of several rows at one address, only the last has code. */
			if (!row->file || table_get(&seen, KEY(row->file), row->line) ||
			    !module_frames_at(module, row->address, frames) ||
			    table_get(&seen, KEY(frames->file), frames->line))
				continue;
			table_put(&seen, KEY(frames->file), frames->line, row);
			PUSH(&lines, frames[0]);
		}
	}
	table_clear(&seen, NULL);
	return lines;
}

void module_line_spans(struct module *module, const char *file, int line, span_list *spans)
{
	EACH (unit, &module->units) {
		if (!unit->has_scopes)
			continue;
		for (size_t i = 0; i + 1 < unit->rows.count; i++) {
			const struct row *row = &unit->rows.items[i];

			if (row->line == line && row->file == file && row->address < row[1].address)
				PUSH(spans, (struct span){ row->address, row[1].address });
		}
		EACH (span, &unit->spans) {
			const struct scope *scope = &unit->scopes.items[span->scope];

			if (scope->call_line == line && scope->call_file == file)
				PUSH(spans, span->span);
		}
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
		if (strstr(symbols[i].raw_name, word) && readable_name(symbols[i].raw_name) == name)
			PUSH(spans, symbols[i].span);
}

void module_function_spans(struct module *module, const struct function *function, span_list *spans)
{
	if (!function->file) {
		add_symbol_spans(module, function->name, spans);
		return;
	}
	EACH (unit, &module->units) {
		EACH (span, &unit->spans) {
			if (unit->scopes.items[span->scope].kind == SCOPE_BLOCK)
				continue;

			const struct function *other = unit_function(unit, span->scope);

			if (other->name == function->name && other->file == function->file &&
			    other->line == function->line)
				PUSH(spans, span->span);
		}
	}
}

bool module_has_stop_in(struct module *module, struct span span)
{
	/* Without lines, GDB breaks just past the setting up of a frame pointer. */
	enum { LONGEST_PROLOGUE = 8 };
	struct unit *unit = module_unit_at(module, span.begin);

	if (!unit) {
		const struct symbol *symbol = module_symbol_at(module, span.begin);

		return symbol && span.begin <= symbol->span.begin + LONGEST_PROLOGUE;
	}
	unit_read_rows(unit);
	unit_read_scopes(unit);
	for (size_t i = COUNT_UP_TO(&unit->rows, span.begin - 1);
	     i < unit->rows.count && unit->rows.items[i].address < span.end; i++)
		if (unit->rows.items[i].is_statement)
			return true;
	EACH (scope, &unit->scopes)
		if (scope->kind == SCOPE_INLINED && scope->entry >= span.begin &&
		    scope->entry < span.end)
			return true;
	return false;
}
