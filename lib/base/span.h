/* Ranges of addresses, and searching sorted lists of them. */
#ifndef COZ_SPAN_H
#define COZ_SPAN_H

#include "lib/base/memory.h"

#include <stdint.h>

struct span {
	uint64_t begin, end;
};

typedef VECTOR(struct span) span_list;
typedef VECTOR(uint64_t) address_list;

/* `items` are sorted, and each opens with an address. Returns how many lie at or
 * before `address`. */
size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address);
#define COUNT_UP_TO(vector, address) \
	count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, address)
int compare_addresses(const void *a, const void *b);

/* Likewise, but each opens with a span. Returns the one that holds `address`, or NULL. */
const void *find_holder(const void *items, size_t count, size_t size, uint64_t address);
#define FIND_HOLDER(vector, address) \
	find_holder((vector)->items, (vector)->count, sizeof *(vector)->items, address)

#endif
