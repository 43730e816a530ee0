/* What a tracer has to write into a stopped process to bring its patches up to date.
 * If that is GDB, it does the writing: only it can write under its breakpoints. */
#ifndef COZ_EDITS_H
#define COZ_EDITS_H

#include "lib/control/patcher.h"
#include "lib/control/processes.h"

struct edit {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
	const uint8_t *expected; /* COZ_BRANCH_SIZE bytes that must be there first, or NULL */
};

enum edits_purpose {
	EDITS_FOR_RUN,
	EDITS_FOR_PROMPT,    /* only plain patches stay, which step like any instruction */
	EDITS_WHILE_RUNNING, /* only their symbols: the runtime has to write the code */
};

void edits_list(const struct patcher *patcher, const struct process *process,
		enum edits_purpose purpose, void (*take)(void *context, struct edit edit),
		void *context);

#endif
