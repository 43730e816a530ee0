/* What `coz track` is in both the shell and GDB: its options, and a tracker that ticks. */
#ifndef COZ_TRACKING_H
#define COZ_TRACKING_H

#include "lib/track/tracker.h"

/* Starts zeroed, and must not move. */
struct tracking {
	struct plan plan;
	struct rows rows;
	struct tracker tracker;
	const char *output;   /* or NULL */
	char *const *command; /* or NULL */
	long pid, most_samples, samples;
	uint64_t interval, next_tick; /* 0 for no ticks */
	bool omits_header, wants_help, wants_detail;
};

MUST_CHECK struct error *tracking_parse(struct tracking *tracking, int argc, char **argv);
/* Checks the events and opens the tracker. -D goes to `log`. */
MUST_CHECK struct error *tracking_open(struct tracking *tracking, FILE *log);
/* Opens the file of -o, if there is one, and else takes `otherwise`. */
MUST_CHECK struct error *tracking_open_output(struct tracking *tracking, FILE *otherwise);
void tracking_start_clock(struct tracking *tracking);

/* Prints one sample. */
void tracking_sample(struct tracking *tracking);
/* Whether a tick is due. If so, it plans the next. */
bool tracking_is_due(struct tracking *tracking);
bool tracking_has_all_samples(const struct tracking *tracking);

/* Prints what has happened, after sleeping until there is something, a tick is due, or `other` can
 * be read. It also watches `second`, unless that is -1. */
void tracking_wait(struct tracking *tracking, int other, int second);
void tracking_close(struct tracking *tracking);

#endif
