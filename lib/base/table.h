/* A hash table from a pair of words to a pointer, and one copy of each name. */
#ifndef COZ_TABLE_H
#define COZ_TABLE_H

#include "lib/base/memory.h"

#include <stddef.h>
#include <stdint.h>

struct table_entry {
	uint64_t first, second;
	void *value;
};

/* Starts zeroed. Values are never NULL, and belong to the caller. */
struct table {
	struct table_entry *entries;
	size_t count, capacity;
};

void *table_get(const struct table *table, uint64_t first, uint64_t second);
/* The key must be new. */
void table_put(struct table *table, uint64_t first, uint64_t second, void *value);
/* Replaces any value that the key has. */
void table_set(struct table *table, uint64_t first, uint64_t second, const void *value);
/* The key's value, which is `size` zeroed bytes if it had none. */
__attribute__((returns_nonnull)) void *table_ensure(struct table *table, uint64_t first,
						    uint64_t second, size_t size);
/* `release` may be NULL. */
void table_clear(struct table *table, void (*release)(void *));

/* In no particular order. `break` only skips to the next value. */
#define EACH_VALUE(type, item, table)                        \
	for (size_t at_ = 0; at_ < (table)->capacity; at_++) \
		for (type *item = (table)->entries[at_].value; item; item = NULL)

/* Profiles hold the results of these two, so they must stay as they are. */
uint64_t hash_word(uint64_t hash, uint64_t word);
uint64_t hash_data(const void *bytes, size_t size);

/* To begin with two words that are no hashes, of which hash_word() sees only the difference. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_word(hash_word(0, first), second);
}

/* A hash as profiles hold it: never 0, and exact in a JSON number. */
static inline uint64_t digest_of(uint64_t hash)
{
	return hash >> 16 | 1;
}

/* Equal names give the same pointer, valid until names_clear(). Not thread-safe. */
const char *name_of(const char *text);
const char *name_of_part(const char *text, size_t size);
/* The text at `at` in an area that another process may be writing, and may have left unended. */
const char *name_in_untrusted(const char *area, size_t size, size_t at);
void names_clear(void);

typedef VECTOR(const char *) name_list;

/* A name as half of a key. */
#define KEY(pointer) ((uintptr_t)(pointer))

#endif
