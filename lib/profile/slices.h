/* A run's course, in slices of its time. They leave out the trials, in which the program pauses. */
#ifndef COZ_SLICES_H
#define COZ_SLICES_H

#include "lib/profile/histogram.h"
#include "lib/profile/subject.h"

struct slice {
	uint64_t until;	  /* the run's time at its end. It begins where the last one ended. */
	uint64_t length;  /* its time outside trials */
	uint64_t sampled; /* the part of that with sampling on */
	uint64_t watched; /* its time with sampling on, in trials too */
	bool is_warm_up;  /* it was kept out of the answer */
};

/* These two name a slice by its place. */
struct slice_thread {
	uint32_t slice;
	const struct thread_kind *kind;
	/* CPU time is within `sampled`. A wait is noted as it ends, and within `watched`. */
	uint64_t times[ACTIVITIES];
};

struct slice_point {
	uint32_t slice, point;
	uint64_t visits;
	struct bin_range latencies;
};

struct run_slices {
	VECTOR(struct slice) list;
	VECTOR(struct slice_thread) threads;
	VECTOR(struct slice_point) points;
	bool is_repeated; /* the last one in the file was, as when a file is read twice */
};

#endif
