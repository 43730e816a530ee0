/* Where HotSpot keeps things, from the tables that it exports for debuggers. */
#ifndef COZ_JVM_LAYOUT_H
#define COZ_JVM_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* Offsets, unless they say otherwise. */
struct layout {
	int version; /* the JDK's */
	uint64_t method_const;
	uint64_t const_pool, const_flags, const_code_size, const_name, const_signature, const_size;
	uint64_t pool_holder, pool_size, class_name, symbol_length, symbol_body;
	uint64_t blob_name, blob_frame_size, blob_frame_complete, blob_code_begin, blob_code_offset;
	uint64_t nmethod_method, nmethod_id, nmethod_entry_bci;
	uint64_t heap_memory, heap_segments, heap_shift, space_low, space_high, block_used,
		block_size;
	uint64_t wrapper_anchor, anchor_sp;
	/* Addresses. */
	uintptr_t interpreter_begin, interpreter_end, call_stub_return;
	const uintptr_t *heaps;
	int heap_count;
};

extern struct layout layout __attribute__((visibility("hidden")));

/* `jvm` is libjvm's handle, and the JVM is running. False if something is missing. */
bool layout_read(void *jvm, int version);

/* Only for memory that is known to be there. */
#define FIELD(type, base, offset) (*(const type *)((base) + (offset)))

#endif
