/* Times and durations, in nanoseconds. */
#ifndef COZ_CLOCK_H
#define COZ_CLOCK_H

#include "lib/base/error.h"

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

/* The clock that the runtime uses. */
uint64_t clock_now(void);
uint64_t clock_since_epoch(void);
/* The length of the kernel's tick. */
uint64_t clock_tick(void);

/* Takes 500ms, 20s, 2m, 1h, or bare seconds. */
MUST_CHECK struct error *duration_parse(const char *text, uint64_t *duration);

struct duration_text {
	char text[24];
};

/* Three digits or so, and a unit. */
struct duration_text duration_format(double duration);

#endif
