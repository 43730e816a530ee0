#include "runtime/jvm/bytes.h"

#include <stdlib.h>
#include <string.h>

size_t input_left(const struct input *input)
{
	return input->end - input->at;
}

struct input input_take(struct input *input, size_t size)
{
	if (size > input_left(input)) {
		*input = (struct input){ input->end, input->end, true };
		return *input;
	}
	input->at += size;
	return (struct input){ input->at - size, input->at, false };
}

uint32_t input_number(struct input *input, int size)
{
	uint32_t value = 0;

	for (struct input part = input_take(input, size); part.at < part.end; part.at++)
		value = value << 8 | *part.at;
	return value;
}

bool input_is(struct input input, const char *text)
{
	return input_left(&input) == strlen(text) && memcmp(input.at, text, strlen(text)) == 0;
}

void output_bytes(struct output *output, const void *bytes, size_t size)
{
	if (size > output->capacity - output->size) {
		uint8_t *larger = realloc(output->bytes, 2 * (output->size + size));

		if (!larger) {
			output->failed = true;
			return;
		}
		output->bytes = larger;
		output->capacity = 2 * (output->size + size);
	}
	if (size)
		memcpy(output->bytes + output->size, bytes, size);
	output->size += size;
}

void output_number(struct output *output, uint64_t value, int size)
{
	while (size--)
		output_bytes(output, &(uint8_t){ value >> 8 * size }, 1);
}

void output_rest(struct output *output, struct input input)
{
	output_bytes(output, input.at, input_left(&input));
}

uint32_t copy_number(struct input *input, struct output *output, int size)
{
	const uint32_t value = input_number(input, size);

	output_number(output, value, size);
	return value;
}

size_t output_open_length(struct output *output)
{
	output_number(output, 0, 4);
	return output->size;
}

void output_close_length(struct output *output, size_t opened)
{
	for (int i = 1; i <= 4 && !output->failed; i++)
		output->bytes[opened - i] = (output->size - opened) >> 8 * (i - 1);
}
