/* Reads the records of a run's slices. A fault is left in the record's `error`. */
#ifndef COZ_READ_SLICES_H
#define COZ_READ_SLICES_H

#include "lib/profile/profile.h"
#include "lib/profile/record.h"

void read_slice(struct run *run, struct record *record);
/* It belongs to the last slice. */
void read_slice_point(struct run *run, struct record *record, const struct point *point,
		      struct bin_range latencies);

#endif
