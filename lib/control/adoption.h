/* Takes another coz's records into this run. None reaches the file unless it can be read back. */
#ifndef COZ_ADOPTION_H
#define COZ_ADOPTION_H

#include "lib/control/recorder.h"
#include "lib/profile/interpret.h"

struct adoption {
	struct recorder *recorder;
	struct interpreter interpreter;
	struct text text;
};

struct adoption adoption_begin(struct recorder *recorder);
MUST_CHECK struct error *adoption_add(struct adoption *adoption, struct record *record);
/* Writes them all at once. */
void adoption_end(struct adoption *adoption);

/* Gives the record one such field, which points to `value`. */
void record_set(struct record *record, const char *key, const char *value);

#endif
