/* A hash table from a pair of words to a pointer, and one copy of each name. */
#ifndef COZ_TABLE_H
#define COZ_TABLE_H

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
/* `release` may be NULL. */
void table_clear(struct table *table, void (*release)(void *));

uint64_t hash_word(uint64_t hash, uint64_t word);

/* Equal names give the same pointer, valid until names_clear(). Not thread-safe. */
const char *name_of(const char *text);
const char *name_of_part(const char *text, size_t size);
void names_clear(void);

/* A name as half of a key. */
#define KEY(pointer) ((uintptr_t)(pointer))

#endif
