/* The files behind the runtime's module numbers. */
#ifndef COZ_CODE_H
#define COZ_CODE_H

#include "lib/code/classes.h"
#include "lib/code/elf.h"
#include "lib/control/options.h"
#include "lib/control/segment.h"

/* No place of the runtime's has it. */
enum { JIT_MODULE = COZ_MAX_MODULES };

/* Set the first two and zero the rest. */
struct code {
	const struct segment *segment;
	const struct options *options;
	const char *root; /* of an attached process, if that is not ours */
	pid_t attached;
	struct code_file *by_number[JIT_MODULE + 1];
	VECTOR(struct code_file *) files;
};

/* Files that are new from now on are looked for under that folder, or if it is NULL, as we see
 * them. */
void code_look_under(struct code *code, const char *root);

/* Stands for all code that belongs to no file. */
struct code_file *code_unknown(struct code *code);
/* And for that of it which a perf map names. */
struct code_file *code_of_jits(struct code *code);
/* NULL for a number that means nothing, or nothing yet. */
struct code_file *code_file(struct code *code, uint32_t number);
/* Whether the file can be read, is not the system's, and passes the test. It may be NULL. */
bool code_file_is_own_and(struct code_file *file, bool (*test)(struct module *));
bool code_any_own(struct code *code, bool (*test)(struct module *));
void code_clear(struct code *code);

#endif
