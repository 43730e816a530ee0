#include "lib/arch/native.h"

/* As the kernel's driver of PMUv3 names them. */
const struct event_field native_event_fields[] = {
	{ "threshold", 5, 12, true },
	{ "threshold_compare", 3, 2, true },
	{ "threshold_count", 2, 1, true },
	{ NULL },
};

uint64_t native_timestamp(void)
{
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}
