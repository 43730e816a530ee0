/* Reads memory that may not be there, without a fault. */
#ifndef COZ_RUNTIME_MEMORY_H
#define COZ_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Remembers the last good page. Start it zeroed, and keep it only briefly. */
struct memory_reader {
	uintptr_t good_page;
};

/* `size` is at most a page. */
bool memory_is_readable(struct memory_reader *reader, uintptr_t address, size_t size);
bool memory_read_word(struct memory_reader *reader, uintptr_t address, uint64_t *word);

#endif
