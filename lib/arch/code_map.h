/* Where instructions start, and every place that control may reach from elsewhere.
 * When in doubt it says that control may: that only costs a patch. */
#ifndef COZ_CODE_MAP_H
#define COZ_CODE_MAP_H

#include "lib/arch/architecture.h"
#include "lib/symbols/layout.h"

struct mapped_function {
	struct span span;
	bool is_opaque; /* control may enter it anywhere */
};

/* A function, or what lies between two. */
struct code_piece {
	struct span span;
	bool is_function, is_swept;
	bool is_sound; /* all of it decodes */
};

/* A direct call or jump. */
struct transfer {
	uint64_t address, target;
};

struct code_map {
	const struct layout *layout;
	struct span span;
	uint8_t *starts, *entries; /* a bit for each byte of `span` */
	VECTOR(struct mapped_function) functions;
	VECTOR(struct code_piece) pieces;
	VECTOR(uint64_t) tables;	   /* where swept code points, which may be jump tables */
	VECTOR(struct transfer) transfers; /* from swept code */
	span_list studied;
	bool is_whole;
};

/* The layout must outlive the map. */
struct code_map *code_map_create(const struct layout *layout);
void code_map_free(struct code_map *map);

/* The questions below have answers only in and around functions that have been studied. */
void code_map_study(struct code_map *map, uint64_t address);
void code_map_study_all(struct code_map *map);

bool code_map_starts_at(const struct code_map *map, uint64_t address);
/* Whether anything but running on from the instruction before can lead here. */
bool code_map_is_entry(const struct code_map *map, uint64_t address);
/* NULL between functions. */
const struct mapped_function *code_map_function(const struct code_map *map, uint64_t address);

bool code_map_decode(const struct code_map *map, uint64_t address, struct instruction *instruction);

/* The one that ends there. */
bool code_map_before(const struct code_map *map, uint64_t address, struct instruction *instruction);
/* Whether all decodes of its function, or of what lies between two. */
bool code_map_is_sound(const struct code_map *map, uint64_t address);

/* Go checks its stack as a function begins, and begins again once that has grown. Gives the address
 * just past that check if `address` is before it, and else `address`. */
uint64_t code_map_past_stack_check(const struct code_map *map, struct module *module,
				   uint64_t address);

/* For native_sweep_sources(). The second tells whether a jump table there may. */
void code_map_sweep(struct code_map *map, uint64_t begin, uint64_t end);
bool code_map_table_leads_into(const struct code_map *map, uint64_t table, struct span region);

static inline bool span_holds(struct span span, uint64_t address)
{
	return address - span.begin < span.end - span.begin;
}

#endif
