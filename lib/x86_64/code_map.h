/* Where instructions start, and every place that control may reach from elsewhere.
 * When in doubt it says that control may: that only costs a patch. */
#ifndef COZ_CODE_MAP_H
#define COZ_CODE_MAP_H

#include "lib/symbols/layout.h"
#include "lib/x86_64/decode.h"

struct mapped_function {
	struct span span;
	bool is_opaque; /* control may enter it anywhere */
};

struct code_map {
	const struct layout *layout;
	struct span span;
	uint8_t *starts, *entries; /* a bit for each byte of `span` */
	VECTOR(struct mapped_function) functions;
};

/* The layout must outlive the map. */
struct code_map *code_map_create(const struct layout *layout);
void code_map_free(struct code_map *map);

bool code_map_starts_at(const struct code_map *map, uint64_t address);
/* Whether anything but running on from the instruction before can lead here. */
bool code_map_is_entry(const struct code_map *map, uint64_t address);
/* NULL between functions. */
const struct mapped_function *code_map_function(const struct code_map *map, uint64_t address);

bool code_map_decode(const struct code_map *map, uint64_t address, struct instruction *instruction);
bool instruction_is_padding(const struct instruction *instruction);

#endif
