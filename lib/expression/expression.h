/* Compiles a point's condition or key, which is written as in C, by the module's debug info. */
#ifndef COZ_EXPRESSION_H
#define COZ_EXPRESSION_H

#include "lib/base/memory.h"
#include "lib/symbols/module.h"
#include "runtime/abi.h"

typedef VECTOR(struct coz_operation) operation_list;

/* Where an expression is evaluated. */
struct viewpoint {
	struct module *module;
	uint64_t address;
	/* Whose names come first, since calls may be inlined there; or NULL for the innermost. */
	const char *function;
};

/* Unoptimised code says where its arguments lie only as of the end of its prologue. So from a
 * function's entry this moves on to there, as GDB's breakpoints do. */
struct viewpoint viewpoint_past_prologue(struct viewpoint viewpoint);

/* Adds to `operations`, which the caller frees even after an error. */
MUST_CHECK struct error *expression_compile(const char *text, struct viewpoint viewpoint,
					    operation_list *operations);

#endif
