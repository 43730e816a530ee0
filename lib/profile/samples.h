/* A run's samples: the stacks that were seen, each in a stage, and the time that each took.
 * Everything is numbered from 0 within its run. */
#ifndef COZ_SAMPLES_H
#define COZ_SAMPLES_H

#include "lib/base/memory.h"
#include "lib/profile/subject.h"

/* One level of a stack, inlined or not. */
struct frame {
	const char *location; /* NULL without debug info */
	const char *name;     /* of its function */
	const char *declared; /* where that is, or NULL */
	/* Each is NULL if it is out of scope. */
	const struct subject *line, *function;
	uint32_t line_text, function_text; /* hashes of their source, or 0 */
};

/* An instruction that has been on a stack. */
struct site {
	const char *module; /* its path */
	uint64_t address;
	const char *symbol;		   /* or NULL */
	uint32_t first_frame, frame_count; /* in `site_frames`, innermost first; never none */
};

struct amounts {
	uint64_t samples, time;
	/* The parts of that time within experiments, within baselines, and in the kernel. */
	uint64_t measured, calm, kernel;
};

struct stack {
	const struct stage *stage;
	uint32_t first_site, depth; /* in `stack_sites`, innermost first */
	struct amounts amounts;
};

struct run_thread {
	const struct thread_kind *kind;
	uint32_t count; /* the most that were alive at once */
};

typedef VECTOR(uint32_t) number_list;

struct run_samples {
	VECTOR(struct run_thread) threads;
	VECTOR(const struct stage *) stages;
	VECTOR(struct frame) frames;
	VECTOR(struct site) sites;
	VECTOR(struct stack) stacks;
	number_list site_frames, stack_sites;
};

/* Both count from the innermost. */
static inline const struct site *stack_site(const struct run_samples *samples,
					    const struct stack *stack, uint32_t level)
{
	return &samples->sites.items[samples->stack_sites.items[stack->first_site + level]];
}

static inline const struct frame *site_frame(const struct run_samples *samples,
					     const struct site *site, uint32_t level)
{
	return &samples->frames.items[samples->site_frames.items[site->first_frame + level]];
}

void run_samples_clear(struct run_samples *samples);

#endif
