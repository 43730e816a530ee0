/* Records the run's course: its visits, its latencies and what its threads did, slice by slice. */
#ifndef COZ_SLICER_H
#define COZ_SLICER_H

#include "lib/control/experiments.h"
#include "lib/profile/slices.h"

struct sliced_point {
	uint64_t seen, visits;	 /* in the run as of the last update, and in the slice */
	struct histogram before; /* its undisturbed latencies when the slice began */
};

/* Starts zeroed. */
struct slicer {
	struct slice slice;
	uint64_t began; /* by the run's time */
	uint64_t delay; /* as of the last update */
	uint64_t times[COZ_THREAD_KINDS][ACTIVITIES];
	VECTOR(struct sliced_point) points;
};

/* Call it straight after points_read(). `elapsed` is the run's time. */
void slicer_update(struct slicer *slicer, const struct experiments *experiments, uint64_t elapsed);
/* Ends the slice early. Its records wait for the next flush. */
void slicer_cut(struct slicer *slicer, const struct experiments *experiments);
/* Also starts a new run. */
void slicer_clear(struct slicer *slicer);

#endif
