#include "gdbext/gdb/scratch.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct block {
	struct block *next;
	max_align_t data[];
} * blocks;
static bool ran_out;

void *scratch_allocate(size_t size)
{
	struct block *block = calloc(1, sizeof *block + size);

	if (!block) {
		ran_out = true;
		return NULL;
	}
	block->next = blocks;
	blocks = block;
	return block->data;
}

char *scratch_vformat(const char *format, va_list arguments)
{
	static char nothing[1];
	va_list again;

	va_copy(again, arguments);

	const int size = vsnprintf(NULL, 0, format, again);
	char *text = size < 0 ? NULL : scratch_allocate((size_t)size + 1);

	va_end(again);
	if (!text)
		return nothing;
	vsnprintf(text, (size_t)size + 1, format, arguments);
	return text;
}

char *scratch_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = scratch_vformat(format, arguments);

	va_end(arguments);
	return text;
}

bool scratch_release(void)
{
	const bool had_enough = !ran_out;

	while (blocks) {
		struct block *next = blocks->next;

		free(blocks);
		blocks = next;
	}
	ran_out = false;
	return had_enough;
}

void words_add(struct words *words, const char *word)
{
	/* One place is kept free, so that the list can serve as an argv. */
	if (words->count + 1 >= words->capacity) {
		const size_t capacity = 2 * words->capacity + 8;
		const char **items = scratch_allocate(capacity * sizeof *items);

		if (!items)
			return;
		if (words->count)
			memcpy(items, words->items, words->count * sizeof *items);
		words->items = items;
		words->capacity = capacity;
	}
	words->items[words->count++] = word;
}

const char *word_at(const struct words *words, size_t index)
{
	return index < words->count ? words->items[index] : "";
}

struct words words_split(const char *text)
{
	struct words words = { 0 };
	char *out = scratch_allocate(strlen(text) + 1);

	while (out && *(text += strspn(text, " \t"))) {
		words_add(&words, out);
		for (char quote = 0; *text && (quote || !strchr(" \t", *text)); text++) {
			if (*text == quote)
				quote = 0;
			else if (!quote && (*text == '"' || *text == '\''))
				quote = *text;
			else
				*out++ = *text;
		}
		*out++ = '\0';
	}
	return words;
}

struct words lines_of(const char *text)
{
	struct words lines = { 0 };

	for (char *rest = scratch_format("%s", text); rest && *rest;)
		words_add(&lines, strsep(&rest, "\n"));
	return lines;
}

bool same(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

int number_of(const char *text)
{
	const long number = strtol(text, NULL, 10);

	return text[strspn(text, "0123456789")] == '\0' && number <= INT_MAX ? (int)number : 0;
}
