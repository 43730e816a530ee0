/* Evaluates a point's condition. It touches no vector register and calls nothing
 * in libc, so a trampoline need not save those. */
#ifndef COZ_RUNTIME_CONDITION_H
#define COZ_RUNTIME_CONDITION_H

#include "runtime/abi.h"

#include <stdbool.h>

enum outcome { OUTCOME_FALSE, OUTCOME_TRUE, OUTCOME_FAILED };

/* Memory that is known to be there. All else is read through the kernel. */
struct safe_memory {
	struct coz_range stack, data;
	bool is_alone; /* no other thread could unmap a page once it has been checked */
};

/* Any operations at all end, and without a fault. */
enum outcome condition_evaluate(const struct coz_operation *operations, uint32_t count,
				const uint64_t registers[static COZ_REGISTERS],
				const struct safe_memory *safe);

#endif
