/* Finds a module's system calls, with no need for symbols. */
#ifndef COZ_SYSTEM_CALLS_H
#define COZ_SYSTEM_CALLS_H

#include "lib/arch/code_map.h"

enum { ANY_CALL = -1 };

struct system_call {
	struct span span;
	long number;	/* or ANY_CALL */
	uint64_t start; /* of the code that runs straight to it */
	bool follows_another;
	/* That code is a whole function, which only makes the call. */
	bool returns_at_once;
	/* It is libc's stub for calls that can be cancelled, which first tests a flag. */
	bool is_stub;
	uint64_t exiting_function; /* its function, if that only ends the process; else 0 */
};

typedef VECTOR(struct system_call) system_call_list;

/* The caller frees these. */
system_call_list system_calls_find(struct code_map *map, struct module *module);
/* The calls of a function, also by way of functions that only jump to it. */
span_list calls_leading_to(struct code_map *map, uint64_t function);

#endif
