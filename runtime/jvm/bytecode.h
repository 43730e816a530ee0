/* The instructions of a Java method, and how control passes between them. */
#ifndef COZ_JVM_BYTECODE_H
#define COZ_JVM_BYTECODE_H

#include "runtime/jvm/bytes.h"

enum { LARGEST_METHOD = 65535 };

struct bytecode {
	uint32_t size;
	bool goes_on;
	/* Its jumps are distances of `jump_size` bytes. A switch's first is its default, and the
	 * rest begin at `table`. */
	uint32_t jumps, jump_size, first_jump, table, stride;
};

/* Its size is 0 if no whole instruction starts at `pc`. */
struct bytecode bytecode_at(struct input code, uint32_t pc);
/* Where in the code that jump's distance lies. */
uint32_t bytecode_jump_at(const struct bytecode *instruction, uint32_t index);
int64_t bytecode_target(struct input code, uint32_t pc, const struct bytecode *instruction,
			uint32_t index);

enum loops {
	LOOPS_NONE,
	LOOPS_THAT_CALL, /* they do little but call other methods */
	LOOPS_THAT_WORK, /* one holds another, or computes */
};

enum loops bytecode_loops(struct input code);

/* Of the pcs that are marked in `stops`, leaves those that control can reach before any other.
 * `handlers` is the exception table, without its count. False if memory ran out. */
bool bytecode_keep_first_stops(struct input code, struct input handlers, bool *stops);

#endif
