/* What a module's file says of its code, whatever the architecture. */
#ifndef COZ_LAYOUT_H
#define COZ_LAYOUT_H

#include "lib/symbols/module.h"

/* A function's start, and its entry of .eh_frame. */
struct described_code {
	uint64_t code, entry;
};

/* Lists are sorted by address. The bytes are the module's. */
struct layout {
	VECTOR(struct code_bytes) segments; /* all that is loaded from the file */
	span_list code;			    /* the executable parts */
	span_list functions;		    /* from unwind data and symbols; they may overlap */
	VECTOR(uint64_t) landing_pads;
	VECTOR(struct described_code) frames;
	struct span go_code; /* where functions are entered only at their starts */
	struct span data;    /* the last writable segment */
	bool is_relocatable, has_frame_index;
};

struct layout *layout_read(struct module *module);
void layout_free(struct layout *layout);

/* The segment that holds `address`; its size is 0 if there is none. */
struct code_bytes layout_segment(const struct layout *layout, uint64_t address);

#endif
