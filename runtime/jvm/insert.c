#include "runtime/jvm/insert.h"

#include "runtime/jvm/bytecode.h"

/* A call is padded to a multiple of four bytes, so that switches stay aligned. */
enum { CALL_SIZE = 8, SIPUSH = 0x11, INVOKESTATIC = 0xb8 };

bool method_code_read(struct input body, struct method_code *code)
{
	code->max_stack = input_number(&body, 2);
	code->max_locals = input_number(&body, 2);
	code->code = input_take(&body, input_number(&body, 4));
	code->handlers = input_take(&body, (size_t)8 * input_number(&body, 2));
	code->attribute_count = input_number(&body, 2);
	code->attributes = body;
	return !body.failed && input_left(&code->code) <= LARGEST_METHOD;
}

/* Where a jump to `pc` now goes: to its calls, if it has any. */
static int64_t moved_target(const struct insertions *insertions, int64_t pc)
{
	int64_t moved = pc;

	for (size_t i = 0; i < insertions->count; i++)
		moved += insertions->items[i].pc < pc || insertions->items[i].is_entry ? CALL_SIZE :
											 0;
	return moved;
}

static int64_t moved_instruction(const struct insertions *insertions, int64_t pc)
{
	return moved_target(insertions, pc + 1) - 1;
}

/* Lines and parameters still begin with the method. */
static int64_t moved_start(const struct insertions *insertions, int64_t pc)
{
	return pc ? moved_target(insertions, pc) : 0;
}

static void put_calls(const struct insertions *insertions, uint32_t pc, bool of_entry,
		      struct output *output)
{
	for (const struct insertion *call = insertions->items;
	     call < insertions->items + insertions->count; call++) {
		if (call->pc != pc || call->is_entry != of_entry)
			continue;
		output_number(output, SIPUSH << 16 | call->argument, 3);
		output_number(output, INVOKESTATIC << 16 | call->method, 3);
		output_number(output, 0, 2);
	}
}

static bool put_instruction(struct input code, uint32_t pc, const struct bytecode *instruction,
			    const struct insertions *insertions, struct output *output)
{
	uint32_t copied = pc;

	for (uint32_t i = 0; i < instruction->jumps; i++) {
		const uint32_t at = bytecode_jump_at(instruction, i);
		const int64_t distance =
			moved_target(insertions, bytecode_target(code, pc, instruction, i)) -
			moved_instruction(insertions, pc);

		if (instruction->jump_size == 2 && distance != (int16_t)distance)
			return false;
		output_bytes(output, code.at + copied, at - copied);
		output_number(output, distance, (int)instruction->jump_size);
		copied = at + instruction->jump_size;
	}
	output_bytes(output, code.at + copied, pc + instruction->size - copied);
	return true;
}

static bool put_code(struct input code, const struct insertions *insertions, struct output *output)
{
	const size_t opened = output_open_length(output);
	const size_t size = input_left(&code) + insertions->count * CALL_SIZE;
	struct bytecode instruction;

	put_calls(insertions, 0, true, output);
	for (uint32_t pc = 0; (instruction = bytecode_at(code, pc)).size; pc += instruction.size) {
		put_calls(insertions, pc, false, output);
		if (!put_instruction(code, pc, &instruction, insertions, output))
			return false;
	}
	output_close_length(output, opened);
	return output->size - opened == size && size <= LARGEST_METHOD;
}

static void put_handlers(struct input handlers, const struct insertions *insertions,
			 struct output *output)
{
	output_number(output, input_left(&handlers) / 8, 2);
	while (input_left(&handlers)) {
		for (int i = 0; i < 3; i++)
			output_number(output, moved_target(insertions, input_number(&handlers, 2)),
				      2);
		copy_number(&handlers, output, 2);
	}
}

static void put_lines(struct input *body, const struct insertions *insertions,
		      struct output *output)
{
	for (uint32_t left = copy_number(body, output, 2); left-- && !body->failed;) {
		output_number(output, moved_start(insertions, input_number(body, 2)), 2);
		copy_number(body, output, 2);
	}
}

static void put_variables(struct input *body, const struct insertions *insertions,
			  struct output *output)
{
	for (uint32_t left = copy_number(body, output, 2); left-- && !body->failed;) {
		const uint32_t begin = input_number(body, 2), end = begin + input_number(body, 2);

		output_number(output, moved_start(insertions, begin), 2);
		output_number(output, moved_start(insertions, end) - moved_start(insertions, begin),
			      2);
		output_rest(output, input_take(body, 6));
	}
}

static void put_types(struct input *body, uint32_t count, const struct insertions *insertions,
		      struct output *output)
{
	enum { OBJECT = 7, UNINITIALIZED = 8 };

	while (count-- && !body->failed) {
		const uint32_t tag = copy_number(body, output, 1);

		if (tag == OBJECT)
			copy_number(body, output, 2);
		else if (tag == UNINITIALIZED)
			output_number(output, moved_instruction(insertions, input_number(body, 2)),
				      2);
	}
}

/* A frame whose tag holds its distance is written in the long form, where any distance fits. */
static void put_frames(struct input *body, const struct insertions *insertions,
		       struct output *output)
{
	enum { SHORT_ONE_ITEM = 64, FIRST_LONG = 128, ONE_ITEM = 247, SAME = 251, FULL = 255 };
	int64_t pc = -1, moved = -1;

	for (uint32_t left = copy_number(body, output, 2); left-- && !body->failed;) {
		const uint32_t given = input_number(body, 1);
		const uint32_t tag = given < SHORT_ONE_ITEM ? SAME :
				     given < FIRST_LONG	    ? ONE_ITEM :
							      given;

		pc += 1 + (given < FIRST_LONG ? given % SHORT_ONE_ITEM : input_number(body, 2));
		output_number(output, tag, 1);
		output_number(output, moved_target(insertions, pc) - moved - 1, 2);
		moved = moved_target(insertions, pc);
		if (tag == FULL) {
			put_types(body, copy_number(body, output, 2), insertions, output);
			put_types(body, copy_number(body, output, 2), insertions, output);
		} else {
			put_types(body, tag > SAME ? tag - SAME : tag == ONE_ITEM, insertions,
				  output);
		}
	}
}

typedef void attribute_mover(struct input *body, const struct insertions *insertions,
			     struct output *output);

/* NULL for one that the JVM ignores. */
static attribute_mover *mover_of(struct input name)
{
	if (input_is(name, "LineNumberTable"))
		return put_lines;
	if (input_is(name, "LocalVariableTable") || input_is(name, "LocalVariableTypeTable"))
		return put_variables;
	return input_is(name, "StackMapTable") ? put_frames : NULL;
}

static bool put_attributes(const struct pool *pool, const struct method_code *code,
			   const struct insertions *insertions, struct output *output)
{
	struct input attributes = code->attributes;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < code->attribute_count; i++)
		kept += mover_of(attribute_read(pool, &attributes).name) != NULL;
	output_number(output, kept, 2);
	attributes = code->attributes;
	for (uint32_t i = 0; i < code->attribute_count; i++) {
		struct attribute attribute = attribute_read(pool, &attributes);
		attribute_mover *const move = mover_of(attribute.name);

		if (!move)
			continue;
		output_number(output, attribute.name_index, 2);

		const size_t opened = output_open_length(output);

		move(&attribute.body, insertions, output);
		output_close_length(output, opened);
		if (attribute.body.failed)
			return false;
	}
	return !attributes.failed;
}

bool insert_calls(const struct pool *pool, const struct method_code *code,
		  const struct insertions *insertions, struct output *output)
{
	output_number(output, code->max_stack + 1, 2);
	output_number(output, code->max_locals, 2);
	if (code->max_stack == UINT16_MAX || !put_code(code->code, insertions, output))
		return false;
	put_handlers(code->handlers, insertions, output);
	return put_attributes(pool, code, insertions, output);
}
