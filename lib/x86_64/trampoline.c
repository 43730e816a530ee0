#include "lib/x86_64/trampoline.h"

#include "runtime/abi.h"

#include <stddef.h>

enum { WORD = 8 };
enum { JUMP = 0xe9, TWO_BYTE_OPCODE = 0x0f, LONG_BRANCH = 0x80 };

/* In the register field of the ModRM byte. */
enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4 };

struct builder {
	struct trampoline result;
	struct unwind_row row;
};

static void put(struct builder *builder, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		PUSH(&builder->result.code, ((const uint8_t *)bytes)[i]);
}

#define PUT(builder, ...) \
	put(builder, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void put_32(struct builder *builder, uint32_t value)
{
	put(builder, &value, sizeof value);
}

/* The distance to a place in the arena, as the last field of an instruction. */
static void put_distance(struct builder *builder, uint64_t to)
{
	put_32(builder,
	       (uint32_t)(to - (builder->result.arena_offset + builder->result.code.count + 4)));
}

static void put_distance_to_module(struct builder *builder, uint64_t address)
{
	PUSH(&builder->result.fixups, (uint16_t)builder->result.code.count);
	put_distance(builder, address);
}

static void note_row(struct builder *builder)
{
	builder->row.offset = builder->result.code.count;
	PUSH(&builder->result.rows, builder->row);
}

static void deepen(struct builder *builder, int bytes)
{
	builder->row.depth += bytes;
	note_row(builder);
}

/* lea, because it leaves the flags alone. */
static void move_stack(struct builder *builder, int bytes)
{
	PUT(builder, 0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + bytes] */
	put_32(builder, bytes);
	deepen(builder, -bytes);
}

static void put_increment(struct builder *builder, uint32_t counter)
{
	move_stack(builder, -COZ_RED_ZONE);
	PUT(builder, 0x50); /* push rax */
	deepen(builder, WORD);
	PUT(builder, 0x51); /* push rcx */
	builder->row.has_saved_scratch = true;
	deepen(builder, WORD);
	PUT(builder, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
	PUT(builder, 0x48, 0x8b, 0x0d);	      /* mov rcx, [lane_offset] */
	put_distance(builder, offsetof(struct coz_arena, lane_offset));
	PUT(builder, 0x64, 0x48, 0x8b, 0x09); /* mov rcx, fs:[rcx] */
	PUT(builder, 0x48, 0x03, 0x0d);	      /* add rcx, [counters] */
	put_distance(builder, offsetof(struct coz_arena, counters));
	PUT(builder, 0xf0, 0x48, 0xff, 0x81); /* lock inc qword [rcx + counter] */
	put_32(builder, counter * sizeof(struct coz_counter));
	PUT(builder, 0x04, 0x7f, 0x9e); /* add al, 0x7f, which overflows as before; sahf */
	PUT(builder, 0x59);		/* pop rcx */
	deepen(builder, -WORD);
	PUT(builder, 0x58); /* pop rax */
	builder->row.has_saved_scratch = false;
	deepen(builder, -WORD);
	move_stack(builder, COZ_RED_ZONE);
}

static void put_action(struct builder *builder, uint32_t action)
{
	move_stack(builder, -COZ_RED_ZONE);
	PUT(builder, 0x68); /* push action */
	put_32(builder, action);
	deepen(builder, WORD);
	PUT(builder, 0xff, 0x15); /* call [helper] */
	put_distance(builder, offsetof(struct coz_arena, helper));
	move_stack(builder, COZ_RED_ZONE + WORD);
}

/* The callee returns, and exceptions unwind, to the original code. */
static void put_return_address(struct builder *builder, uint64_t address)
{
	move_stack(builder, -WORD);
	PUT(builder, 0x50); /* push rax */
	deepen(builder, WORD);
	PUT(builder, 0x48, 0x8d, 0x05); /* lea rax, [address] */
	put_distance_to_module(builder, address);
	PUT(builder, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov [rsp + 8], rax; pop rax */
	deepen(builder, -WORD);
}

static void put_copy(struct builder *builder, const uint8_t *bytes,
		     const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const uint64_t reference = instruction_reference(instruction);
	const size_t before = reference ? decoded->raw.disp.offset : decoded->length;
	const size_t start = builder->result.code.count;

	put(builder, bytes, before);
	if (reference) {
		const size_t after = decoded->length - before - 4;

		put_distance_to_module(builder, reference - after);
		put(builder, bytes + before + 4, after);
	}
	/* An indirect call becomes the jump that has the same operand. */
	if (instruction_flow(instruction) == FLOW_CALL)
		builder->result.code.items[start + decoded->raw.modrm.offset] +=
			(INDIRECT_JUMP - INDIRECT_CALL) << 3;
}

static void put_moved(struct builder *builder, const struct code_map *map,
		      const struct window *window, const struct instruction *instruction)
{
	const struct code_bytes code = layout_segment(map->layout, instruction->address);
	const enum flow flow = instruction_flow(instruction);
	const uint64_t target = instruction_target(instruction);

	if (flow == FLOW_CALL && window->form != COZ_PATCH_CALL)
		put_return_address(builder, instruction_end(instruction));
	if (!target) {
		put_copy(builder, code.bytes + (instruction->address - code.address), instruction);
		return;
	}
	if (flow == FLOW_BRANCH)
		PUT(builder, TWO_BYTE_OPCODE, LONG_BRANCH | (instruction->decoded.opcode & 0x0f));
	else
		PUT(builder, JUMP);
	put_distance_to_module(builder, target);
}

struct trampoline trampoline_build(const struct code_map *map, const struct window *window,
				   const struct deed *deeds, size_t count, uint32_t arena_offset)
{
	struct builder builder = { .result.arena_offset = arena_offset,
				   .row.depth = window->form == COZ_PATCH_CALL ? WORD : 0 };
	struct instruction instruction;
	enum flow flow = FLOW_ON;

	for (uint64_t at = window->span.begin;
	     (flow == FLOW_ON || flow == FLOW_BRANCH) && code_map_decode(map, at, &instruction) &&
	     at < window->span.end;
	     at = instruction_end(&instruction)) {
		builder.row.return_address = instruction_end(&instruction);
		note_row(&builder);
		for (const struct deed *deed = deeds; deed < deeds + count; deed++)
			if (deed->anchor == at)
				(deed->is_action ? put_action : put_increment)(&builder,
									       deed->index);
		put_moved(&builder, map, window, &instruction);
		flow = instruction_flow(&instruction);
	}
	if (flow == FLOW_ON || flow == FLOW_BRANCH) {
		/* What was run may have changed the frame, so the next instruction describes it. */
		if (!window->is_plain && instruction.address == window->span.end) {
			builder.row.return_address = instruction_end(&instruction);
			note_row(&builder);
		}
		PUT(&builder, JUMP);
		put_distance_to_module(&builder, window->span.end);
	}
	return builder.result;
}

void trampoline_clear(struct trampoline *trampoline)
{
	CLEAR(&trampoline->code);
	CLEAR(&trampoline->fixups);
	CLEAR(&trampoline->rows);
}
