#include "lib/base/table.h"

#include "lib/base/memory.h"

#include <limits.h>
#include <sys/param.h>

uint64_t hash_word(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
	return hash ^ hash >> 32;
}

static struct table_entry *find(const struct table *table, uint64_t first, uint64_t second)
{
	for (uint64_t at = hash_pair(first, second);; at++) {
		struct table_entry *entry = &table->entries[at & (table->capacity - 1)];

		if (!entry->value || (entry->first == first && entry->second == second))
			return entry;
	}
}

void *table_get(const struct table *table, uint64_t first, uint64_t second)
{
	return table->count ? find(table, first, second)->value : NULL;
}

static void grow(struct table *table)
{
	const struct table old = *table;

	table->capacity = old.capacity ? 2 * old.capacity : 16;
	table->entries = allocate(table->capacity, sizeof *table->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*find(table, old.entries[i].first, old.entries[i].second) = old.entries[i];
	free(old.entries);
}

void table_put(struct table *table, uint64_t first, uint64_t second, void *value)
{
	if (4 * table->count >= 3 * table->capacity)
		grow(table);
	*find(table, first, second) = (struct table_entry){ first, second, value };
	table->count++;
}

void table_set(struct table *table, uint64_t first, uint64_t second, const void *value)
{
	if (table_get(table, first, second))
		find(table, first, second)->value = (void *)value;
	else
		table_put(table, first, second, (void *)value);
}

void *table_ensure(struct table *table, uint64_t first, uint64_t second, size_t size)
{
	void *value = table_get(table, first, second);

	if (!value)
		table_put(table, first, second, value = allocate(1, size));
	return value;
}

void table_clear(struct table *table, void (*release)(void *))
{
	for (size_t i = 0; release && i < table->capacity; i++)
		if (table->entries[i].value)
			release(table->entries[i].value);
	free(table->entries);
	*table = (struct table){ 0 };
}

static struct table names;

uint64_t hash_data(const void *bytes, size_t size)
{
	const char *text = bytes;
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof hash) {
		uint64_t word = 0;

		if (size - at >= sizeof word)
			memcpy(&word, text + at, sizeof word);
		else
			memcpy(&word, text + at, size - at);
		hash = hash_word(hash, word);
	}
	return hash;
}

const char *name_of_part(const char *text, size_t size)
{
	size = strnlen(text, size);

	const uint64_t hash = hash_data(text, size);
	uint64_t collisions = 0;
	char *name;

	while ((name = table_get(&names, hash, collisions))) {
		if (strncmp(name, text, size) == 0 && name[size] == '\0')
			return name;
		collisions++;
	}
	name = must_exist(strndup(text, size));
	table_put(&names, hash, collisions, name);
	return name;
}

const char *name_of(const char *text)
{
	return name_of_part(text, strlen(text));
}

const char *name_in_untrusted(const char *area, size_t size, size_t at)
{
	enum { LONGEST = 3 * PATH_MAX };
	AUTO_FREE char *copy =
		at < size ? must_exist(strndup(area + at, MIN(size - at, LONGEST))) : NULL;

	return name_of(copy ?: "");
}

void names_clear(void)
{
	table_clear(&names, free);
}
