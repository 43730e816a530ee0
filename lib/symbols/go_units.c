/* Go's tables as compilation units, with rows and scopes as debug info would give them. */
#include "lib/symbols/go_tables.h"

#include "lib/base/text.h"

#include <sys/param.h>

void go_list_units(struct module *module)
{
	const struct go_tables *tables = module_go(module);
	struct go_function last = { 0 };

	for (uint32_t i = 0; tables && i < tables->count; i++) {
		const struct go_function function = go_function(tables, i);

		if (function.is_go && (!last.is_go || function.unit != last.unit)) {
			PUSH(&module->unit_spans,
			     (struct unit_span){ function.span, module->units.count });
			PUSH(&module->units, (struct unit){ module, .first_go_function = i });
		}
		if (function.is_go) {
			module->unit_spans.items[module->unit_spans.count - 1].span.end =
				function.span.end;
			module->units.items[module->units.count - 1].go_function_count++;
		}
		last = function;
	}
}

static struct go_function function_of(const struct unit *unit, uint32_t index)
{
	return go_function(unit->module->go, unit->first_go_function + index);
}

static const char *raw_file(const struct go_tables *tables, const struct go_function *function,
			    int32_t number)
{
	return go_text_at(tables->files, little_word_at(tables->units, ((uint64_t)function->unit +
									(uint32_t)number) *
									       sizeof(uint32_t)));
}

static void add_rows(struct unit *unit, const struct go_function *function)
{
	const struct go_tables *tables = unit->module->go;
	struct go_cursor files = go_cursor(tables, function, GO_FILE);
	struct go_cursor lines = go_cursor(tables, function, GO_LINE);
	struct go_cursor calls = go_cursor(tables, function, GO_INLINED_CALL);
	const char *path = NULL;
	int32_t last_file = -1;
	uint64_t at = function->span.begin;

	for (; at < function->span.end && go_seek(&files, at) >= 0 && go_seek(&lines, at) >= 0;
	     at = MIN(files.span.end, lines.span.end)) {
		if (files.value != last_file)
			path = unit_path(unit, raw_file(tables, function, files.value));
		last_file = files.value;
		/* A wrapper has the line of the statement that it was made for. */
		PUSH(&unit->rows,
		     (struct row){ at, path, lines.value,
				   !function->is_wrapper || go_seek(&calls, at) >= 0 });
	}
	if (at < function->span.end)
		PUSH(&unit->rows, (struct row){ .address = at });
}

void go_read_rows(struct unit *unit)
{
	for (uint32_t i = 0; i < unit->go_function_count; i++) {
		const struct go_function function = function_of(unit, i);

		add_rows(unit, &function);
	}
	PUSH(&unit->rows,
	     (struct row){ .address = function_of(unit, unit->go_function_count - 1).span.end });
}

static struct bytes call_of(const struct go_tables *tables, struct bytes calls, int32_t index)
{
	const size_t size = tables->version->call_size;
	const struct bytes call = part_of(calls, (uint64_t)(uint32_t)index * size, size);

	return call.size == size ? call : (struct bytes){ 0 };
}

/* Before Go 1.20 the tables lack a function's own line, so the first that is seen of it stands. */
static void describe(struct unit *unit, struct scope *scope, uint64_t address)
{
	const struct row *row = unit_row_at(unit, address);
	int *first = table_ensure(&unit->module->go->first_lines, KEY(scope->function.name), 0,
				  sizeof *first);

	if (!row || scope->function.file)
		return;
	scope->function.file = row->file;
	*first = *first ?: row->line;
	scope->function.line = scope->function.line ?: *first;
}

/* The scopes of one function as they are made. */
struct nest {
	struct unit *unit;
	struct go_function function;
	struct bytes calls;
	int root;
	struct table scopes; /* by the call's index */
};

static int32_t call_at(const struct nest *nest, uint64_t address)
{
	struct go_cursor calls =
		go_cursor(nest->unit->module->go, &nest->function, GO_INLINED_CALL);

	return go_seek(&calls, address);
}

/* A call knows an instruction of its caller's that has the call's line. Callers come first. */
static int scope_for(struct nest *nest, int32_t index)
{
	struct unit *unit = nest->unit;
	const struct go_tables *tables = unit->module->go;
	const struct go_version *version = tables->version;
	const struct bytes call = call_of(tables, nest->calls, index);

	if (index < 0 || !call.size)
		return nest->root;

	int *known = table_ensure(&nest->scopes, index, 0, sizeof *known);

	if (*known)
		return *known;

	const uint64_t place =
		nest->function.span.begin + little_word_at(call, version->call_place);
	const int32_t caller = call_at(nest, place);
	const int parent = scope_for(nest, caller < index ? caller : -1);
	const struct row *row = unit_row_at(unit, place);

	describe(unit, &unit->scopes.items[parent], place);
	*known = (int)unit->scopes.count;
	PUSH(&unit->scopes,
	     (struct scope){
		     .parent = parent,
		     .depth = unit->scopes.items[parent].depth + 1,
		     .kind = SCOPE_INLINED,
		     .call_file = row ? row->file : NULL,
		     .call_line = row ? row->line : 0,
		     .function = {
			     go_function_name(go_text_at(tables->names,
							 little_word_at(call, version->call_name)),
					      call.at[version->call_id] == tables->wrapper_id),
			     .line = version->call_start_line ?
					     (int)little_word_at(call, version->call_start_line) :
					     0 } });
	return *known;
}

static void add_inlined(struct nest *nest)
{
	struct unit *unit = nest->unit;
	struct go_cursor calls = go_cursor(unit->module->go, &nest->function, GO_INLINED_CALL);

	while (go_next(&calls) && calls.span.end <= nest->function.span.end) {
		int index = scope_for(nest, calls.value);

		describe(unit, &unit->scopes.items[index], calls.span.begin);
		for (; index != nest->root; index = unit->scopes.items[index].parent) {
			struct scope *scope = &unit->scopes.items[index];

			scope->entry = scope->entry ?: calls.span.begin;
			PUSH(&unit->spans, (struct scope_span){ calls.span, index, scope->depth });
		}
	}
}

void go_read_scopes(struct unit *unit)
{
	const struct go_tables *tables = unit->module->go;
	const size_t start_line = tables->version->start_line;

	for (uint32_t i = 0; i < unit->go_function_count; i++) {
		const struct go_function function = function_of(unit, i);
		struct nest nest = { unit, function, go_inlined_calls(tables, &function),
				     .root = (int)unit->scopes.count };
		struct scope *root = PUSH(
			&unit->scopes,
			(struct scope){
				.parent = NO_SCOPE,
				.entry = function.span.begin,
				.function = {
					go_function_name(function.raw_name, function.is_wrapper),
					.line = start_line ? (int)little_word_at(function.record,
										 start_line) :
							     0 } });

		if (call_at(&nest, function.span.begin) < 0)
			describe(unit, root, function.span.begin);
		PUSH(&unit->spans, (struct scope_span){ function.span, nest.root, 0 });
		add_inlined(&nest);
		table_clear(&nest.scopes, free);
	}
}

static bool function_mentions(const struct go_tables *tables, const struct go_function *function,
			      const char *text, bool is_file)
{
	const struct bytes calls = go_inlined_calls(tables, function);
	struct go_cursor cursor = go_cursor(tables, function, is_file ? GO_FILE : GO_INLINED_CALL);

	if (!is_file && strstr(function->raw_name, text))
		return true;
	while (go_next(&cursor)) {
		if (cursor.value < 0)
			continue;
		if (is_file ? ends_with(raw_file(tables, function, cursor.value), text) :
			      strstr(go_text_at(tables->names,
						little_word_at(call_of(tables, calls, cursor.value),
							       tables->version->call_name)),
				     text) != NULL)
			return true;
	}
	return false;
}

bool go_unit_mentions(struct unit *unit, const char *text, bool is_file)
{
	for (uint32_t i = 0; i < unit->go_function_count; i++) {
		const struct go_function function = function_of(unit, i);

		if (function_mentions(unit->module->go, &function, text, is_file))
			return true;
	}
	return false;
}
