/* Makes calls with a stopped thread, on a stack of our own, since nothing tells how much room the
 * thread's has. If we die or stop at any moment, it goes on as it was. */
#ifndef COZ_BORROW_H
#define COZ_BORROW_H

#include "lib/arch/tracee.h"

enum { LARGEST_STUBS = 1088, LARGEST_VECTORS = 16384 };

/* With their data. The architecture's folder has it. */
extern const size_t borrow_stubs_size;

struct vectors {
	uint8_t bytes[LARGEST_VECTORS];
	size_t size;
	int note; /* see tracee_get() */
};

struct borrowed {
	const struct tracee *tracee;
	int memory;
	uint64_t stubs; /* executable memory that the process does not use */
	uint8_t under_stubs[LARGEST_STUBS];
	struct vectors vectors;
	uint64_t stack, sp, mask;
	bool is_lost; /* a call may still be under way, so its stack has to stay */
};

/* Set the first three fields and zero the rest. Sets errno if it fails. */
bool borrow_begin(struct borrowed *borrowed);
void borrow_end(struct borrowed *borrowed);

/* Gives what the kernel does. */
long borrowed_system_call(struct borrowed *borrowed, long number,
			  const uint64_t arguments[static 6]);

/* Puts bytes on its stack, and gives their address. */
uint64_t borrowed_place(struct borrowed *borrowed, const void *bytes, size_t size);

struct call {
	uint64_t function, arguments[2];
	uint64_t deadline;
	bool may_abandon; /* it holds nothing while it waits */
};

/* Returns whether it returned in time. If not, make no other call. */
bool borrowed_call(struct borrowed *borrowed, struct call call, uint64_t *result);

#endif
