/* Evaluates a point's condition or key. It touches no vector register and calls nothing
 * in libc, so a trampoline need not save those. */
#ifndef COZ_RUNTIME_CONDITION_H
#define COZ_RUNTIME_CONDITION_H

#include "runtime/abi.h"

#include <stdbool.h>

enum truth { TRUTH_FALSE, TRUTH_TRUE, TRUTH_FAILED };

/* Memory that is known to be there. All else is left to pointers.h. */
struct safe_memory {
	struct coz_range stack, data;
	uint64_t bias; /* of the module whose data that is */
	bool is_alone; /* no other thread could unmap a page once it has been checked */
};

/* Any operations at all end, and without a fault. Unless they fail, `*value` is their result. */
enum truth condition_evaluate(const struct coz_operation *operations, uint32_t count,
			      const uint64_t registers[static COZ_REGISTERS],
			      const struct safe_memory *safe, uint64_t *value);

#endif
