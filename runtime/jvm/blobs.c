/* A code heap only grows, so whatever lies within its present bounds can be read. */
#include "runtime/jvm/blobs.h"

#include "runtime/jvm/layout.h"
#include "runtime/signal/memory.h"

#include <string.h>

enum { FREE_SEGMENT = 0xff, LARGEST_HEADER = 512 };

struct space {
	uintptr_t low, high;
};

static struct space space_at(uintptr_t address)
{
	return (struct space){ FIELD(uintptr_t, address, layout.space_low),
			       FIELD(uintptr_t, address, layout.space_high) };
}

static uintptr_t heap_of(uintptr_t pc)
{
	for (int i = 0; i < layout.heap_count; i++) {
		const struct space memory = space_at(layout.heaps[i] + layout.heap_memory);

		if (pc >= memory.low + BLOB_MARGIN && pc < memory.high - BLOB_MARGIN)
			return layout.heaps[i];
	}
	return 0;
}

bool is_in_code_cache(uintptr_t pc)
{
	return heap_of(pc);
}

/* Each segment's byte says how far to go back towards the start of its block. */
static uintptr_t find_blob(uintptr_t heap, uintptr_t pc)
{
	const struct space memory = space_at(heap + layout.heap_memory);
	const struct space segments = space_at(heap + layout.heap_segments);
	const int shift = FIELD(int, heap, layout.heap_shift);
	uintptr_t index = (pc - memory.low) >> shift;

	if (index >= segments.high - segments.low)
		return 0;
	for (uint8_t back; (back = FIELD(volatile uint8_t, segments.low, index)); index -= back)
		if (back == FREE_SEGMENT || back > index)
			return 0;

	const uintptr_t block = memory.low + (index << shift);

	return block + LARGEST_HEADER <= memory.high && FIELD(uint8_t, block, layout.block_used) ?
		       block + layout.block_size :
		       0;
}

struct blob blob_at(uintptr_t pc)
{
	const uintptr_t heap = heap_of(pc), address = heap ? find_blob(heap, pc) : 0;

	if (!address)
		return (struct blob){ 0 };

	const uint64_t size = sizeof(uintptr_t) * FIELD(uint32_t, address, layout.blob_frame_size);
	const uintptr_t code = layout.blob_code_begin ?
				       FIELD(uintptr_t, address, layout.blob_code_begin) :
				       address + FIELD(int, address, layout.blob_code_offset);

	/* The last field has had 16 bits and 32, and its values fit in 16. */
	return code < address || code > pc ?
		       (struct blob){ 0 } :
		       (struct blob){ address, code, size < LARGEST_FRAME ? size : 0,
				      FIELD(int16_t, address, layout.blob_frame_complete) };
}

bool blob_name_has(const struct blob *blob, const char *part)
{
	enum { LONGEST = 64 };
	const char *name = FIELD(char *, blob->address, layout.blob_name);

	return memory_is_readable(&(struct memory_reader){ 0 }, (uintptr_t)name, LONGEST) &&
	       memmem(name, strnlen(name, LONGEST), part, strlen(part));
}

uintptr_t blob_method(const struct blob *blob)
{
	return FIELD(uintptr_t, blob->address, layout.nmethod_method);
}

int blob_compile_id(const struct blob *blob)
{
	return FIELD(int, blob->address, layout.nmethod_id);
}

bool blob_enters_loop(const struct blob *blob)
{
	return FIELD(int, blob->address, layout.nmethod_entry_bci) >= 0;
}
