/* Inserts calls into one method, and moves all that refers to its code. */
#ifndef COZ_JVM_INSERT_H
#define COZ_JVM_INSERT_H

#include "runtime/jvm/pool.h"

/* The parts of a Code attribute. The last two are without their counts. */
struct method_code {
	uint32_t max_stack, max_locals, attribute_count;
	struct input code, handlers, attributes;
};

bool method_code_read(struct input body, struct method_code *code);

/* A call of a static method with one int. */
struct insertion {
	uint32_t pc;
	bool is_entry; /* so a jump to pc 0 does not pass it */
	uint16_t method, argument;
};

enum { MOST_INSERTIONS = 256 };

struct insertions {
	size_t count;
	struct insertion items[MOST_INSERTIONS];
};

/* Writes the body of the new Code attribute. False if the method cannot grow by that much. */
bool insert_calls(const struct pool *pool, const struct method_code *code,
		  const struct insertions *insertions, struct output *output);

#endif
