/* Assembles the code that counts a visit and then runs a window's instructions. */
#ifndef COZ_TRAMPOLINE_H
#define COZ_TRAMPOLINE_H

#include "lib/arch/window.h"

/* What to do just before the instruction at `anchor`. */
struct deed {
	uint64_t anchor;
	bool is_action; /* else a plain count */
	uint32_t index; /* of the action, or of the counter */
	bool follows;	/* it comes just after, if that instruction runs on */
	bool is_bare;	/* the stack pointer picks the lane */
	uint16_t red_zone;
	bool is_in_go;
};

/* How to unwind from `offset` on: as if called from the window. */
struct unwind_row {
	uint32_t offset;
	uint32_t depth;		 /* from the stack pointer to the program's */
	bool has_saved_scratch;	 /* see native_frame */
	uint64_t return_address; /* in the module: the end of the instruction that is due */
};

struct trampoline {
	uint32_t arena_offset;
	uint64_t farthest; /* see coz_patch */
	VECTOR(uint8_t) code;
	VECTOR(uint16_t) fixups; /* see coz_patch */
	VECTOR(struct unwind_row) rows;
};

struct trampoline trampoline_build(const struct code_map *map, const struct window *window,
				   const struct deed *deeds, size_t count, uint32_t arena_offset);
void trampoline_clear(struct trampoline *trampoline);

/* The rest is for the architecture's folder. */
struct builder {
	struct trampoline result;
	struct unwind_row row;
};

void builder_put(struct builder *builder, const void *bytes, size_t size);
/* Where in the arena the next byte goes. */
uint64_t builder_place(const struct builder *builder);
/* The next four bytes hold a distance to the module. */
void builder_note_fixup(struct builder *builder);
/* The last instruction has moved the stack down by that much, or changed `row`. */
void builder_deepen(struct builder *builder, int bytes);

#endif
