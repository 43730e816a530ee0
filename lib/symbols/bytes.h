/* Reads debug info raw. Nothing here reads past the end. */
#ifndef COZ_BYTES_H
#define COZ_BYTES_H

#include "lib/symbols/internal.h"

struct bytes {
	const uint8_t *at;
	size_t size;
};

/* Empty if there is none. */
struct bytes debug_section(struct module *module, const char *ending);
struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size);
/* UINT32_MAX past the end. */
uint32_t little_word_at(struct bytes bytes, uint64_t offset);
/* These move on. */
uint64_t take_number(struct bytes *bytes, size_t size);
uint64_t take_uleb(struct bytes *bytes);

#endif
