/* The constant pool of a class file. */
#ifndef COZ_JVM_POOL_H
#define COZ_JVM_POOL_H

#include "runtime/jvm/bytes.h"

struct pool {
	uint32_t count;	     /* one more than the last index */
	struct input *texts; /* empty where the entry is of another kind; the caller frees it */
};

bool pool_read(struct input *input, struct pool *pool);
/* Reads an index. */
struct input pool_text(const struct pool *pool, struct input *input);

struct attribute {
	uint32_t name_index;
	struct input name, body;
};

struct attribute attribute_read(const struct pool *pool, struct input *input);

/* Entries to append. Set `count` as in the pool that they follow. Each of these gives an index. */
struct new_entries {
	uint32_t count;
	struct output output;
};

uint16_t pool_add_text(struct new_entries *entries, const char *text);
uint16_t pool_add_class(struct new_entries *entries, const char *name);
uint16_t pool_add_long(struct new_entries *entries, uint64_t value);
uint16_t pool_add_method(struct new_entries *entries, const char *class, const char *name,
			 const char *type);

#endif
