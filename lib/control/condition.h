/* Reads the agent bytecode that GDB's `maint agent-eval` prints. */
#ifndef COZ_CONTROL_CONDITION_H
#define COZ_CONTROL_CONDITION_H

#include "lib/expression/expression.h"

/* `listing` has a block for each location; this reads the one for `address`. */
MUST_CHECK struct error *condition_read(const char *listing, uint64_t address,
					operation_list *operations);

#endif
