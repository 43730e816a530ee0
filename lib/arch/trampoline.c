#include "lib/arch/trampoline.h"

#include "lib/arch/native.h"

#include <sys/param.h>

void builder_put(struct builder *builder, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		PUSH(&builder->result.code, ((const uint8_t *)bytes)[i]);
}

uint64_t builder_place(const struct builder *builder)
{
	return builder->result.arena_offset + builder->result.code.count;
}

void builder_note_fixup(struct builder *builder)
{
	PUSH(&builder->result.fixups, (uint16_t)builder->result.code.count);
}

static void note_row(struct builder *builder)
{
	builder->row.offset = builder->result.code.count;
	PUSH(&builder->result.rows, builder->row);
}

void builder_deepen(struct builder *builder, int bytes)
{
	builder->row.depth += bytes;
	note_row(builder);
}

static void put_deeds(struct builder *builder, const struct deed *deeds, size_t count,
		      uint64_t anchor, bool follow)
{
	for (const struct deed *deed = deeds; deed < deeds + count; deed++)
		if (deed->anchor == anchor && deed->follows == follow)
			(deed->is_action ? native_put_action : native_put_increment)(builder, deed);
}

struct trampoline trampoline_build(const struct code_map *map, const struct window *window,
				   const struct deed *deeds, size_t count, uint32_t arena_offset)
{
	struct builder builder = { .result.arena_offset = arena_offset,
				   .row.depth = window->form == COZ_PATCH_CALL ?
							native_frame.pushed_by_call :
							0 };
	struct instruction instruction;
	enum flow flow = FLOW_ON;

	for (uint64_t at = window->span.begin;
	     (flow == FLOW_ON || flow == FLOW_BRANCH) && code_map_decode(map, at, &instruction) &&
	     at < window->span.end;
	     at = instruction.end) {
		builder.row.return_address = instruction.end;
		note_row(&builder);
		put_deeds(&builder, deeds, count, at, false);
		native_put_moved(&builder, layout_segment(map->layout, at), &instruction,
				 window->form == COZ_PATCH_CALL);
		put_deeds(&builder, deeds, count, at, true);
		builder.result.farthest = MAX(builder.result.farthest, instruction.target);
		flow = instruction.flow;
	}
	if (flow == FLOW_ON || flow == FLOW_BRANCH) {
		/* What was run may have changed the frame, so the next instruction describes it. */
		if (!window->is_plain && instruction.address == window->span.end) {
			builder.row.return_address = instruction.end;
			note_row(&builder);
		}
		native_put_jump(&builder, window->span.end);
	}
	return builder.result;
}

void trampoline_clear(struct trampoline *trampoline)
{
	CLEAR(&trampoline->code);
	CLEAR(&trampoline->fixups);
	CLEAR(&trampoline->rows);
}
