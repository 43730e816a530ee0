/* The code of trampolines. */
#include "lib/arch/native.h"

#include "lib/x86_64/decode.h"

#include <stddef.h>

enum { WORD = 8 };
enum { JUMP = 0xe9, TWO_BYTE_OPCODE = 0x0f, LONG_BRANCH = 0x80 };

/* In the register field of the ModRM byte. */
enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4 };

/* rax and rcx, past the red zone. */
const struct native_frame native_frame = { 7, 16, WORD, 2, { { 0, 17 }, { 2, 18 } } };

#define PUT(builder, ...) \
	builder_put(builder, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void put_32(struct builder *builder, uint32_t value)
{
	builder_put(builder, &value, sizeof value);
}

/* The distance to a place in the arena, as the last field of an instruction. */
static void put_distance(struct builder *builder, uint64_t to)
{
	put_32(builder, (uint32_t)(to - (builder_place(builder) + 4)));
}

static void put_distance_to_module(struct builder *builder, uint64_t address)
{
	builder_note_fixup(builder);
	put_distance(builder, address);
}

/* lea, because it leaves the flags alone. */
static void move_stack(struct builder *builder, int bytes)
{
	if (bytes == 0)
		return;
	PUT(builder, 0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + bytes] */
	put_32(builder, bytes);
	builder_deepen(builder, -bytes);
}

static void put_lane_of_thread(struct builder *builder)
{
	PUT(builder, 0x48, 0x8b, 0x0d); /* mov rcx, [lane_offset] */
	put_distance(builder, offsetof(struct coz_arena, lane_offset));
	PUT(builder, 0x64, 0x48, 0x8b, 0x09); /* mov rcx, fs:[rcx] */
}

_Static_assert(COZ_LANES == 32 && COZ_MAX_COUNTERS * sizeof(struct coz_counter) == 1 << 18,
	       "as the shifts below have them");

static void put_lane_of_stack(struct builder *builder)
{
	PUT(builder, 0x48, 0x89, 0xe1, 0x48, 0xc1, 0xe9, 13); /* mov rcx, rsp; shr rcx, 13 */
	PUT(builder, 0x69, 0xc9);			      /* imul ecx, ecx, a hash's factor */
	put_32(builder, 0x9e3779b1);
	PUT(builder, 0xc1, 0xe9, 27, 0xc1, 0xe1, 18); /* shr ecx, 27; shl ecx, 18 */
}

void native_put_increment(struct builder *builder, const struct deed *deed)
{
	move_stack(builder, -(int)deed->red_zone);
	PUT(builder, 0x50); /* push rax */
	builder_deepen(builder, WORD);
	PUT(builder, 0x51); /* push rcx */
	builder->row.has_saved_scratch = true;
	builder_deepen(builder, WORD);
	PUT(builder, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto al */
	(deed->is_bare ? put_lane_of_stack : put_lane_of_thread)(builder);
	PUT(builder, 0x48, 0x03, 0x0d); /* add rcx, [counters] */
	put_distance(builder, offsetof(struct coz_arena, counters));
	PUT(builder, 0xf0, 0x48, 0xff, 0x81); /* lock inc qword [rcx + counter] */
	put_32(builder, deed->index * sizeof(struct coz_counter));
	PUT(builder, 0x04, 0x7f, 0x9e); /* add al, 0x7f, which overflows as before; sahf */
	PUT(builder, 0x59);		/* pop rcx */
	builder_deepen(builder, -WORD);
	PUT(builder, 0x58); /* pop rax */
	builder->row.has_saved_scratch = false;
	builder_deepen(builder, -WORD);
	move_stack(builder, (int)deed->red_zone);
}

void native_put_action(struct builder *builder, const struct deed *deed)
{
	move_stack(builder, -(int)deed->red_zone);
	PUT(builder, 0x68); /* push action */
	put_32(builder, deed->index);
	builder_deepen(builder, WORD);
	PUT(builder, 0xff, 0x15); /* call [helper] */
	put_distance(builder, deed->is_in_go ? offsetof(struct coz_arena, go_helper) :
					       offsetof(struct coz_arena, helper));
	move_stack(builder, (int)deed->red_zone + WORD);
}

/* The callee returns, and exceptions unwind, to the original code. */
static void put_return_address(struct builder *builder, uint64_t address)
{
	move_stack(builder, -WORD);
	PUT(builder, 0x50); /* push rax */
	builder_deepen(builder, WORD);
	PUT(builder, 0x48, 0x8d, 0x05); /* lea rax, [address] */
	put_distance_to_module(builder, address);
	PUT(builder, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov [rsp + 8], rax; pop rax */
	builder_deepen(builder, -WORD);
}

static void put_copy(struct builder *builder, const uint8_t *bytes,
		     const struct x86_instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	const uint64_t reference = instruction->summary.reference;
	const size_t before = reference ? decoded->raw.disp.offset : decoded->length;
	const size_t start = builder->result.code.count;

	builder_put(builder, bytes, before);
	if (reference) {
		const size_t after = decoded->length - before - 4;

		put_distance_to_module(builder, reference - after);
		builder_put(builder, bytes + before + 4, after);
	}
	/* An indirect call becomes the jump that has the same operand. */
	if (instruction->summary.flow == FLOW_CALL)
		builder->result.code.items[start + decoded->raw.modrm.offset] +=
			(INDIRECT_JUMP - INDIRECT_CALL) << 3;
}

void native_put_jump(struct builder *builder, uint64_t address)
{
	PUT(builder, JUMP);
	put_distance_to_module(builder, address);
}

void native_put_moved(struct builder *builder, struct code_bytes code,
		      const struct instruction *instruction, bool is_linked)
{
	struct x86_instruction whole;

	if (!x86_decode(code, instruction->address, &whole))
		return;
	if (instruction->flow == FLOW_CALL && !is_linked)
		put_return_address(builder, instruction->end);
	if (!instruction->target) {
		put_copy(builder, code.bytes + (instruction->address - code.address), &whole);
	} else if (instruction->flow == FLOW_BRANCH) {
		PUT(builder, TWO_BYTE_OPCODE, LONG_BRANCH | (whole.decoded.opcode & 0x0f));
		put_distance_to_module(builder, instruction->target);
	} else {
		native_put_jump(builder, instruction->target);
	}
}
