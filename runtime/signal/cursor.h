/* Reads DWARF's encodings from a bounded run of bytes. */
#ifndef COZ_RUNTIME_CURSOR_H
#define COZ_RUNTIME_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A read past the end gives 0 and sets `failed`, so callers check once. */
struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline bool cursor_has_more(const struct cursor *cursor)
{
	return !cursor->failed && cursor->at < cursor->end;
}

/* Splits off the next `size` bytes. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *begin = cursor->at;

	if (cursor->at > cursor->end || size > (uint64_t)(cursor->end - cursor->at))
		cursor->failed = true;
	else
		cursor->at += size;
	return (struct cursor){ begin, cursor->at, cursor->failed };
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	const struct cursor bytes = cursor_take(cursor, size);
	uint64_t value = 0;

	while (!bytes.failed && size--)
		value = value << 8 | bytes.at[size];
	return value;
}

static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
	const size_t spare = (64 - 8 * size) % 64;

	return (int64_t)(cursor_unsigned(cursor, size) << spare) >> spare;
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = cursor_unsigned(cursor, 1);
		if (shift < 64)
			value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= ~UINT64_C(0) << shift;
	return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

#endif
