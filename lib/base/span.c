#include "lib/base/span.h"

int compare_addresses(const void *a, const void *b)
{
	const uint64_t *first = a, *second = b;

	return ORDER(*first, *second);
}

size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare_addresses((const char *)items + middle * size, &address) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const void *find_holder(const void *items, size_t count, size_t size, uint64_t address)
{
	const size_t before = count_up_to(items, count, size, address);
	const void *last = before ? (const char *)items + (before - 1) * size : NULL;

	return last && address < ((const struct span *)last)->end ? last : NULL;
}
