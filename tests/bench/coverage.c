/* Prints how many of a program's function entries and statements can be patched,
 * with a point on every one of them at once. */
#include "lib/arch/window.h"
#include "lib/symbols/internal.h"

static void report(const char *what, const struct code_map *map, struct window_rules rules,
		   address_list *addresses)
{
	AUTO_FREE window_list windows = { 0 };
	size_t total = 0, patched = 0;
	uint64_t anchor;

	SORT(addresses, compare_addresses);
	EACH (address, addresses) {
		if (address > addresses->items && address[-1] == *address)
			continue;
		total++;
		patched += window_choose(map, &rules, *address, false, &windows, &anchor);
	}
	printf("%s: %zu of %zu, %.2f%%\n", what, patched, total,
	       100.0 * (double)patched / (double)total);
}

int main(int argc, char **argv)
{
	AUTO(module_close_at) struct module *module = NULL;
	AUTO_FREE address_list entries = { 0 }, statements = { 0 };
	struct error *error = module_open(argc == 2 ? argv[1] : "", &module);
	size_t count;

	if (error || !module)
		return error_exit_status(error);

	struct layout *layout = layout_read(module);
	struct code_map *map = code_map_create(layout);
	const struct symbol *symbols = module_symbols(module, &count);

	code_map_study_all(map);
	for (size_t i = 0; i < count; i++)
		if (!strstr(symbols[i].raw_name, ".cold"))
			PUSH(&entries, symbols[i].span.begin);
	module_list_units(module);
	EACH (unit, &module->units) {
		unit_read_rows(unit);
		EACH (row, &unit->rows)
			if (row->file && row->is_statement &&
			    module_unit_at(module, row->address) == unit)
				PUSH(&statements, row->address);
	}
	report("function entries", map, (struct window_rules){ 0 }, &entries);
	report("statements", map, (struct window_rules){ 0 }, &statements);
	report("under GDB, function entries", map, (struct window_rules){ .debugged = module },
	       &entries);
	report("under GDB, statements", map, (struct window_rules){ .debugged = module },
	       &statements);
	code_map_free(map);
	layout_free(layout);
	return 0;
}
