/* Reads and writes the big-endian numbers of a class file. */
#ifndef COZ_JVM_BYTES_H
#define COZ_JVM_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Past its end it reads zeros, and remembers that. */
struct input {
	const uint8_t *at, *end;
	bool failed;
};

uint32_t input_number(struct input *input, int size);
struct input input_take(struct input *input, size_t size);
size_t input_left(const struct input *input);
bool input_is(struct input input, const char *text);

/* Starts zeroed. The caller frees `bytes`. */
struct output {
	uint8_t *bytes;
	size_t size, capacity;
	bool failed; /* memory ran out */
};

void output_bytes(struct output *output, const void *bytes, size_t size);
void output_number(struct output *output, uint64_t value, int size);
void output_rest(struct output *output, struct input input);
/* Moves a number from one to the other, and returns it. */
uint32_t copy_number(struct input *input, struct output *output, int size);

/* Around an attribute's body, whose length comes first. */
size_t output_open_length(struct output *output);
void output_close_length(struct output *output, size_t opened);

#endif
