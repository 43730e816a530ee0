/* Writes a run's records, and keeps a copy in memory for the analysis. */
#ifndef COZ_RECORDER_H
#define COZ_RECORDER_H

#include "lib/base/text.h"
#include "lib/control/candidates.h"
#include "lib/control/points.h"
#include "lib/symbols/source.h"

/* Starts zeroed, with `file` and `viewers` at -1. */
struct recorder {
	int file;
	int viewers; /* see live.h */
	struct sources sources;
	struct table described; /* the binaries and sources that this run has a record of */
	const char *path;
	char run[RUN_ID_SIZE + 1];
	uint64_t began;
	uint32_t execution; /* how many have ended in this run */
	struct text pending;
	struct profile profile; /* all of this controller's runs */
	bool keeps_stacks;	/* and addresses, in `profile` */
	bool has_gaps;		/* the file lacks something that `profile` has */
	struct error *failure;	/* the first write that failed */
};

struct run_totals {
	uint64_t duration, calm_duration;
	double idle_share;
};

MUST_CHECK struct error *recorder_begin(struct recorder *recorder, const struct options *options,
					const char *command, const char *sampler, uint64_t period);
void recorder_end(struct recorder *recorder);
void recorder_clear(struct recorder *recorder);

/* An experiment is followed by its points, and written whole by recorder_flush(). */
void record_experiment(struct recorder *recorder, const struct candidate *candidate,
		       const struct experiment *experiment);
void record_measurement(struct recorder *recorder, const char *name, enum point_kind kind,
			const struct measurement *measurement, double dither);
void recorder_flush(struct recorder *recorder);

/* These flush by themselves. */
void record_totals(struct recorder *recorder, struct candidates *candidates,
		   const struct points *points, struct run_totals totals);
void record_probe(struct recorder *recorder, struct probe probe);
void record_stacks(struct recorder *recorder, struct candidates *candidates);
PRINTF_LIKE(3)
void record_warning(struct recorder *recorder, const char *code, const char *format, ...);

#endif
