/* Adds samples up by stage and stack. */
#ifndef COZ_COLLECTOR_H
#define COZ_COLLECTOR_H

#include "lib/control/kinds.h"

struct live_stage {
	uint32_t id; /* in the profile */
	const struct live_kind *kind, *waker;
	enum activity activity;
	coz_place step;
	const char *step_name;
	struct sightings sightings;
};

/* When the samples since the last booking were taken. */
enum occasion { OUTSIDE_EXPERIMENTS, DURING_EXPERIMENT, DURING_BASELINE };

/* Set the first two and zero the rest. */
struct collector {
	struct sites *sites;
	struct kinds *kinds;
	VECTOR(struct live_stage *) stages;
	struct table stage_index, stack_index;
	VECTOR(struct live_stack *) unbooked, unwritten;
	uint64_t selected_time; /* since the last booking */
	/* The program's, not its load's. */
	uint64_t samples, cpu, cpu_outside, cpu_spinning, cpu_in_traps, cpu_compiling;
	bool drops_samples;		       /* while a JVM warms up */
	uint64_t cpu_seen, cpu_compiling_seen; /* with those that were dropped */
	uint64_t shortened;		       /* samples that lost their callers */
};

/* It may change the weight. */
void collector_add(struct collector *collector, struct sample *sample, uint64_t now);
void collector_book(struct collector *collector, enum occasion occasion);
/* Brings the profile's times up to date. */
void collector_write(struct collector *collector);

/* NULL if this run has not been in that stage. */
const struct live_stage *collector_find_stage(const struct collector *collector,
					      const struct stage *stage);

/* Also starts a new run. */
void collector_clear(struct collector *collector);

#endif
