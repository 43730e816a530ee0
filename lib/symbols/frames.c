/* From an address to source. */
#include "lib/symbols/internal.h"

#include "lib/base/table.h"
#include "lib/symbols/go.h"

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

		frames[count++] = (struct source_frame){ row->file,
							 row->line,
							 { .name = symbol ? symbol_name(symbol) :
									    name_of("?") } };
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

bool module_has_stop_in(struct module *module, struct span span)
{
	/* Without lines, GDB breaks just past the setting up of a frame pointer. */
	enum { LONGEST_PROLOGUE = 8 };
	struct unit *unit = module_unit_at(module, span.begin);

	if (!unit) {
		const struct symbol *symbol = module_symbol_at(module, span.begin);

		return symbol && span.begin <= symbol->span.begin + LONGEST_PROLOGUE;
	}
	/* There each instruction is a line. */
	if (go_kind_at(module, span.begin) == GO_ASSEMBLED)
		return false;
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
