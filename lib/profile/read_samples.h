/* Reads the records that make up a run's samples. A fault is left in the record's `error`. */
#ifndef COZ_READ_SAMPLES_H
#define COZ_READ_SAMPLES_H

#include "lib/profile/profile.h"
#include "lib/profile/record.h"

/* False if a record about that is not one of these. */
bool read_sampled(struct profile *profile, struct run *run, const char *about,
		  struct record *record);

/* What the record names by its number, or NULL. */
const struct thread_kind *read_thread_id(const struct run *run, struct record *record,
					 const char *key, enum presence presence);
const struct stage *read_stage_id(const struct run *run, struct record *record);

#endif
