#include "runtime/jvm/pool.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, NAME_AND_TYPE = 12 };

bool pool_read(struct input *input, struct pool *pool)
{
	/* By tag. That of a text is its length's. */
	static const uint8_t sizes[] = { 0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4,
					 4, 4, 0, 0, 3, 2, 4, 4, 2, 2 };

	pool->count = input_number(input, 2);
	pool->texts = calloc(pool->count + 1, sizeof *pool->texts);
	for (uint32_t i = 1; pool->texts && i < pool->count; i++) {
		const uint32_t tag = input_number(input, 1);

		if (tag >= sizeof sizes || sizes[tag] == 0)
			return false;
		if (tag == TEXT)
			pool->texts[i] = input_take(input, input_number(input, sizes[tag]));
		else
			input_take(input, sizes[tag]);
		i += tag == LONG || tag == DOUBLE;
	}
	return pool->texts && !input->failed;
}

static struct input text_at(const struct pool *pool, uint32_t index)
{
	return pool->texts[index < pool->count ? index : 0];
}

struct input pool_text(const struct pool *pool, struct input *input)
{
	return text_at(pool, input_number(input, 2));
}

struct attribute attribute_read(const struct pool *pool, struct input *input)
{
	const uint32_t name = input_number(input, 2), size = input_number(input, 4);

	return (struct attribute){ name, text_at(pool, name), input_take(input, size) };
}

static uint16_t add(struct new_entries *entries, int tag, uint64_t value, int size)
{
	output_number(&entries->output, tag, 1);
	output_number(&entries->output, value, size);
	return entries->count++;
}

uint16_t pool_add_text(struct new_entries *entries, const char *text)
{
	const uint16_t index = add(entries, TEXT, strlen(text), 2);

	output_bytes(&entries->output, text, strlen(text));
	return index;
}

uint16_t pool_add_class(struct new_entries *entries, const char *name)
{
	return add(entries, CLASS, pool_add_text(entries, name), 2);
}

uint16_t pool_add_long(struct new_entries *entries, uint64_t value)
{
	const uint16_t index = add(entries, LONG, value, 8);

	entries->count++;
	return index;
}

uint16_t pool_add_method(struct new_entries *entries, const char *class, const char *name,
			 const char *type)
{
	const uint32_t class_index = pool_add_class(entries, class);
	const uint32_t name_index = pool_add_text(entries, name);
	const uint32_t both =
		add(entries, NAME_AND_TYPE, name_index << 16 | pool_add_text(entries, type), 4);

	return add(entries, METHOD, class_index << 16 | both, 4);
}
