#include "lib/base/memory.h"

#include "lib/base/error.h"

void *must_exist(void *allocated)
{
	if (!allocated) {
		fputs("coz: out of memory\n", stderr);
		_exit(STATUS_CANNOT_START);
	}
	return allocated;
}

void *allocate(size_t count, size_t size)
{
	return must_exist(calloc(count ? count : 1, size));
}

char *copy_string(const char *string)
{
	return must_exist(strdup(string));
}

void *vector_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = count ? 2 * count : 4;
	return must_exist(reallocarray(items, *capacity, size));
}
