/* Reads the records of Go's functions, and their tables by address. */
#include "lib/symbols/go_tables.h"

#include "lib/base/text.h"

/* In a function's record. It ends with an id, flags and a count, and then come two lists. */
enum { NAME = 4, FRAME_SIZES = 16, TABLE_COUNT = 28, UNIT = 32 };
enum { ID_FROM_END = 4, FLAGS_FROM_END = 3, DATA_COUNT_FROM_END = 1, IS_ASSEMBLED = 4 };
/* In those lists. */
enum { UNSAFE_POINTS = 0, INLINING = 2, INLINED_CALLS = 3 };
enum { UNSAFE = -2, ENTRY_SIZE = 8, OFFSET_SIZE = 4 };

const char *go_text_at(struct bytes texts, uint32_t offset)
{
	const struct bytes rest = part_of(texts, offset, UINT64_MAX);

	return rest.size && memchr(rest.at, '\0', rest.size) ? (const char *)rest.at : "?";
}

static uint64_t entry_of(const struct go_tables *tables, uint32_t index)
{
	return tables->text + little_word_at(tables->functions, (uint64_t)index * ENTRY_SIZE);
}

struct go_function go_function(const struct go_tables *tables, uint32_t index)
{
	const size_t size = tables->version->function_size;
	const struct bytes record = part_of(
		tables->functions,
		little_word_at(tables->functions, (uint64_t)index * ENTRY_SIZE + OFFSET_SIZE),
		UINT64_MAX);
	const struct span span = { entry_of(tables, index), entry_of(tables, index + 1) };

	/* C that Go's own linker has linked is listed too, with no tables. */
	if (record.size < size || !little_word_at(record, FRAME_SIZES) || span.begin >= span.end)
		return (struct go_function){ .span = span };
	return (struct go_function){
		span,
		record,
		go_text_at(tables->names, little_word_at(record, NAME)),
		little_word_at(record, UNIT),
		.is_go = true,
		.is_assembled = record.at[size - FLAGS_FROM_END] & IS_ASSEMBLED,
		.is_wrapper = record.at[size - ID_FROM_END] == tables->wrapper_id,
	};
}

static struct go_function function_at(struct module *module, uint64_t address)
{
	const struct go_tables *tables = module_go(module);
	uint32_t low = 0,
		 high = tables && address >= tables->code.begin && address < tables->code.end ?
				tables->count :
				0;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (entry_of(tables, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? go_function(tables, low - 1) : (struct go_function){ 0 };
}

static uint32_t listed_offset(const struct go_tables *tables, const struct go_function *function,
			      uint64_t index)
{
	return little_word_at(function->record,
			      tables->version->function_size + index * OFFSET_SIZE);
}

struct go_cursor go_cursor(const struct go_tables *tables, const struct go_function *function,
			   enum go_table table)
{
	const uint32_t index = table == GO_UNSAFE_POINT ? UNSAFE_POINTS : INLINING;
	const uint32_t offset =
		table <= GO_LINE ?
			little_word_at(function->record, FRAME_SIZES + table * OFFSET_SIZE) :
		index < little_word_at(function->record, TABLE_COUNT) ?
			listed_offset(tables, function, index) :
			0;

	return (struct go_cursor){ offset ? part_of(tables->values, offset, UINT64_MAX) :
					    (struct bytes){ 0 },
				   { 0, function->span.begin },
				   -1,
				   tables->quantum };
}

/* Each row is a change of the value, with its sign in the lowest bit, and a length. */
bool go_next(struct go_cursor *cursor)
{
	const uint32_t change = take_uleb(&cursor->rest);

	if (!cursor->rest.size || (change == 0 && cursor->span.begin)) {
		cursor->rest.size = 0;
		return false;
	}
	cursor->value = (int32_t)((uint32_t)cursor->value + (change >> 1 ^ -(change & 1)));
	cursor->span.begin = cursor->span.end;
	cursor->span.end += (uint64_t)(uint32_t)take_uleb(&cursor->rest) * cursor->quantum;
	return true;
}

int32_t go_seek(struct go_cursor *cursor, uint64_t address)
{
	while (cursor->span.end <= address)
		if (!go_next(cursor))
			return -1;
	return cursor->value;
}

struct bytes go_inlined_calls(const struct go_tables *tables, const struct go_function *function)
{
	const uint64_t table_count = little_word_at(function->record, TABLE_COUNT);

	return function->record.at[tables->version->function_size - DATA_COUNT_FROM_END] >
			       INLINED_CALLS ?
		       part_of(tables->function_data,
			       listed_offset(tables, function, table_count + INLINED_CALLS),
			       UINT64_MAX) :
		       (struct bytes){ 0 };
}

enum go_function_kind go_kind_at(struct module *module, uint64_t address)
{
	const struct go_function function = function_at(module, address);

	return !function.is_go ? NOT_GO : function.is_assembled ? GO_ASSEMBLED : GO_COMPILED;
}

bool go_may_rest_at(struct module *module, uint64_t address)
{
	const struct go_function function = function_at(module, address);

	if (!function.is_go || function.is_assembled || starts_with(function.raw_name, "runtime."))
		return false;

	struct go_cursor points = go_cursor(module->go, &function, GO_UNSAFE_POINT);

	return go_seek(&points, address) != UNSAFE;
}

uint64_t go_function_named(struct module *module, const char *name)
{
	const struct go_tables *tables = module_go(module);

	for (uint32_t i = 0; tables && i < tables->count; i++) {
		const struct go_function function = go_function(tables, i);

		if (function.is_go && !function.is_wrapper && strcmp(function.raw_name, name) == 0)
			return function.span.begin;
	}
	return 0;
}

go_frame_list go_frames(struct module *module)
{
	const struct go_tables *tables = module_go(module);
	go_frame_list rows = { 0 };

	for (uint32_t i = 0; tables && i < tables->count; i++) {
		const struct go_function function = go_function(tables, i);
		struct go_cursor sizes = function.is_go ?
						 go_cursor(tables, &function, GO_FRAME_SIZE) :
						 (struct go_cursor){ 0 };

		while (go_next(&sizes) && sizes.span.begin < function.span.end)
			PUSH(&rows, (struct go_frame_row){ sizes.span.begin, sizes.value,
							   sizes.span.begin == function.span.begin ?
								   function.raw_name :
								   NULL });
	}
	return rows;
}

void go_add_symbols(struct module *module)
{
	const struct go_tables *tables = module_go(module);

	for (uint32_t i = 0; tables && i < tables->count; i++) {
		const struct go_function function = go_function(tables, i);

		if (function.is_go)
			PUSH(&module->symbols,
			     (struct symbol){
				     function.span,
				     go_function_name(function.raw_name, function.is_wrapper),
				     .is_readable = true });
	}
}
