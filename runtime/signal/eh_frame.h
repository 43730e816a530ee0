/* Finds the entry of .eh_frame that describes an address. */
#ifndef COZ_RUNTIME_EH_FRAME_H
#define COZ_RUNTIME_EH_FRAME_H

#include "runtime/abi.h"
#include "runtime/signal/cursor.h"

/* A module's .eh_frame_hdr, or if there are `rows`, the base of a guide. */
struct frame_index {
	const uint8_t *header;
	const struct coz_row *rows;
	uint32_t count;
};

/* A loaded module, with the bounds of its mapping. */
struct eh_frame {
	struct frame_index index;
	const uint8_t *begin, *end;
};

struct frame_entry {
	struct cursor common_program, program;
	uintptr_t code_begin;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	uint8_t pointer_encoding;
	bool is_signal_frame;
};

/* The last at or before that distance, or NULL. */
const struct coz_row *row_find(const struct coz_row *rows, uint32_t count, intptr_t distance);
bool eh_frame_find(const struct eh_frame *frames, uintptr_t pc, struct frame_entry *entry);
uintptr_t eh_frame_pointer(struct cursor *cursor, uint8_t encoding);

#endif
