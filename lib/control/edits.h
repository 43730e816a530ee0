/* What GDB has to write into a stopped process to bring its patches up to date.
 * Only GDB knows where its breakpoints are, so only it can write under them. */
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

/* At the prompt only plain patches stay: a breakpoint could be set inside the others. */
void edits_list(const struct patcher *patcher, const struct process *process, bool at_prompt,
		void (*take)(void *context, struct edit edit), void *context);

#endif
