/* Allocation that cannot fail, growing arrays, and release at scope exit. */
#ifndef COZ_MEMORY_H
#define COZ_MEMORY_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* These end the process when memory runs out. New memory is zeroed. */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *must_exist(void *allocated);
__attribute__((returns_nonnull, malloc)) char *copy_string(const char *string);
#define NEW(type) ((type *)allocate(1, sizeof(type)))

/* Starts zeroed. Growing it moves its items. */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t count, size_t *capacity,
						   size_t size);

/* Appends an item, and returns its address. */
#define PUSH(vector, ...)                                                                        \
	({                                                                                       \
		__typeof__(vector) vector_ = (vector);                                           \
		const __typeof__(*vector_->items) item_ = __VA_ARGS__;                           \
		vector_->items = vector_grow(vector_->items, vector_->count, &vector_->capacity, \
					     sizeof item_);                                      \
		vector_->items[vector_->count] = item_;                                          \
		&vector_->items[vector_->count++];                                               \
	})

#define EACH(item, vector)                                         \
	for (__typeof__(&*(vector)->items) item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)

#define SORT(vector, compare)                                                                \
	((vector)->count ?                                                                   \
		 qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) : \
		 (void)0)

#define CLEAR(vector) (free((vector)->items), memset(vector, 0, sizeof *(vector)))

/* For qsort: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Also serves a VECTOR, whose first member is its storage. */
static inline void free_at(void *pointer)
{
	void *value;

	memcpy(&value, pointer, sizeof value);
	free(value);
}

/* For a VECTOR that was itself allocated. */
static inline void free_vector(void *vector)
{
	free_at(vector);
	free(vector);
}

static inline void close_at(const int *file)
{
	if (*file >= 0)
		close(*file);
}

static inline void fclose_at(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* Hands a pointer on, so that it is not released here. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_at)
#define AUTO_CLOSE AUTO(close_at)
#define AUTO_FCLOSE AUTO(fclose_at)

#endif
