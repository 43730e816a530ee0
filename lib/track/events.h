/* Events to count: from a name to its encoding, and whether this machine has it. */
#ifndef COZ_EVENTS_H
#define COZ_EVENTS_H

#include "lib/base/error.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct event {
	const char *name; /* as typed; from name_of() */
	uint64_t config, config1;
	uint32_t type;
	bool in_user, in_kernel;
};

/* Fills in the rest from the name and the modes. The name may overrule the modes. */
MUST_CHECK struct error *event_encode(struct event *event);

static inline bool event_is_software(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE;
}

/* These count all of a thread's time, whatever the modes. */
bool event_is_clock(const struct event *event);

/* To count it, with its times. */
struct perf_event_attr event_attributes(const struct event *event);
/* Tries it on ourselves. */
MUST_CHECK struct error *event_check(const struct event *event);

/* The events that work here. */
void events_list(FILE *out);

#endif
