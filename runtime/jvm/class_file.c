#include "runtime/jvm/class_file.h"

#include "runtime/jvm/bytecode.h"
#include "runtime/jvm/insert.h"

#include <stdlib.h>

enum { VERSIONS_SIZE = 8 };

struct rewriting {
	struct pool pool;
	const struct requests *requests;
	struct class_names class;
	bool fits[COZ_MAX_JAVA_REQUESTS];
	uint16_t count_method, time_method; /* in the pool */
	struct insertions insertions;
	bool has_probes, has_failed;
};

static void skip_members(const struct pool *pool, struct input *input)
{
	for (uint32_t members = input_number(input, 2); members-- && !input->failed;) {
		input_take(input, 6);
		for (uint32_t attributes = input_number(input, 2); attributes-- && !input->failed;)
			attribute_read(pool, input);
	}
}

static struct input source_file_after(const struct pool *pool, struct input methods)
{
	skip_members(pool, &methods);
	for (uint32_t left = input_number(&methods, 2); left--;) {
		struct attribute attribute = attribute_read(pool, &methods);

		if (input_is(attribute.name, "SourceFile"))
			return pool_text(pool, &attribute.body);
	}
	return (struct input){ 0 };
}

static void add_insertion(struct rewriting *rewriting, uint32_t index, uint32_t pc)
{
	const struct request *request = &rewriting->requests->items[index];
	struct insertions *insertions = &rewriting->insertions;

	rewriting->has_probes = true;
	if (insertions->count == MOST_INSERTIONS)
		rewriting->has_failed = true;
	else
		insertions->items[insertions->count++] =
			(struct insertion){ pc, !request->asked.line,
					    request->asked.is_timed ? rewriting->time_method :
								      rewriting->count_method,
					    request->probe };
}

static bool mark_line(const struct pool *pool, const struct method_code *code, uint32_t line,
		      bool *starts)
{
	struct input attributes = code->attributes;
	bool has_line = false;

	for (uint32_t i = 0; i < code->attribute_count; i++) {
		struct attribute table = attribute_read(pool, &attributes);

		for (uint32_t left = input_is(table.name, "LineNumberTable") ?
					     input_number(&table.body, 2) :
					     0;
		     left-- && !table.body.failed;) {
			const uint32_t pc = input_number(&table.body, 2);

			if (input_number(&table.body, 2) == line && pc < input_left(&code->code))
				has_line = starts[pc] = true;
		}
	}
	return has_line;
}

/* A statement that spans lines comes back to its first, which is no new visit. But each copy of a
 * `finally` block needs its own call. */
static void add_line(struct rewriting *rewriting, uint32_t index, const struct method_code *code)
{
	const size_t size = input_left(&code->code);
	bool *starts = calloc(size + 1, sizeof *starts);

	if (starts && mark_line(&rewriting->pool, code,
				rewriting->requests->items[index].asked.line, starts)) {
		rewriting->has_failed |=
			!bytecode_keep_first_stops(code->code, code->handlers, starts);
		for (uint32_t pc = 0; pc < size; pc++)
			if (starts[pc])
				add_insertion(rewriting, index, pc);
	}
	free(starts);
}

static void put_code(struct rewriting *rewriting, struct input name, uint32_t flags,
		     struct input body, struct output *output)
{
	struct method_code code;
	const bool is_readable = method_code_read(body, &code);

	rewriting->insertions.count = 0;
	for (uint32_t i = 0; is_readable && i < rewriting->requests->count; i++) {
		const struct request *request = &rewriting->requests->items[i];

		if (!rewriting->fits[i] ||
		    !request_fits_method(request, rewriting->class, name, flags))
			continue;
		if (request->asked.line)
			add_line(rewriting, i, &code);
		else
			add_insertion(rewriting, i, 0);
	}
	if (rewriting->insertions.count == 0)
		output_rest(output, body);
	else if (!insert_calls(&rewriting->pool, &code, &rewriting->insertions, output))
		rewriting->has_failed = true;
}

static void put_method(struct rewriting *rewriting, struct input *input, struct output *output)
{
	const uint32_t flags = copy_number(input, output, 2);
	struct input names = input_take(input, 4);

	output_rest(output, names);

	const struct input name = pool_text(&rewriting->pool, &names);

	for (uint32_t left = copy_number(input, output, 2); left-- && !input->failed;) {
		const struct attribute attribute = attribute_read(&rewriting->pool, input);

		output_number(output, attribute.name_index, 2);

		const size_t opened = output_open_length(output);

		if (input_is(attribute.name, "Code"))
			put_code(rewriting, name, flags, attribute.body, output);
		else
			output_rest(output, attribute.body);
		output_close_length(output, opened);
	}
}

/* Up to the methods, only the pool changes. */
static void put_class(struct rewriting *rewriting, struct input file, const uint8_t *pool_end,
		      struct input methods, struct output *output)
{
	struct new_entries entries = { .count = rewriting->pool.count };

	rewriting->count_method = pool_add_method(&entries, PROBE_CLASS, "count", "(I)V");
	rewriting->time_method = pool_add_method(&entries, PROBE_CLASS, "time", "(I)V");
	output_rest(output, input_take(&file, VERSIONS_SIZE));
	input_take(&file, 2);
	output_number(output, entries.count, 2);
	output_rest(output, input_take(&file, pool_end - file.at));
	output_bytes(output, entries.output.bytes, entries.output.size);
	output_rest(output, input_take(&file, methods.at - file.at));
	for (uint32_t left = copy_number(&methods, output, 2); left-- && !methods.failed;)
		put_method(rewriting, &methods, output);
	output_rest(output, methods);
	rewriting->has_failed |= entries.count > UINT16_MAX || entries.output.failed ||
				 output->failed || methods.failed;
	free(entries.output.bytes);
}

static bool choose_requests(struct rewriting *rewriting)
{
	bool has_any = false;

	for (uint32_t i = 0; i < rewriting->requests->count; i++) {
		const struct request *request = &rewriting->requests->items[i];

		has_any |= rewriting->fits[i] =
			request->probe && request_fits_class(request, rewriting->class);
	}
	return has_any;
}

struct rewritten class_file_rewrite(struct input file, struct class_names class,
				    const struct requests *requests)
{
	struct rewriting rewriting = { .requests = requests, .class = class };
	struct rewritten result = { 0 };
	struct input input = file;

	input_take(&input, VERSIONS_SIZE);
	if (pool_read(&input, &rewriting.pool)) {
		const uint8_t *pool_end = input.at;

		input_take(&input, 6);
		input_take(&input, (size_t)2 * input_number(&input, 2));
		skip_members(&rewriting.pool, &input);

		char *source =
			source_path_of(class.name, source_file_after(&rewriting.pool, input));

		rewriting.class.source = source;
		if (!input.failed && source && choose_requests(&rewriting))
			put_class(&rewriting, file, pool_end, input, &result.output);
		free(source);
	}
	free(rewriting.pool.texts);
	result.has_probes = rewriting.has_probes;
	result.has_failed = rewriting.has_probes && rewriting.has_failed;
	return result;
}
