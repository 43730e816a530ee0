/* The one engine behind `coz run` and the GDB commands. A front end creates it,
 * begins a run, starts the program with its variables, and polls. */
#ifndef COZ_CONTROLLER_H
#define COZ_CONTROLLER_H

#include "lib/control/experiments.h"
#include "lib/control/markers.h"
#include "lib/control/rings.h"
#include "lib/control/stops.h"
#include "lib/control/threads.h"

struct controller {
	struct options options;
	struct segment segment;
	struct processes processes;
	struct threads threads;
	struct code code;
	struct sites sites;
	struct kinds kinds;
	struct collector collector;
	struct rings rings;
	struct points points;
	struct counting counting;
	struct markers markers;
	struct experiments experiments;
	struct recorder recorder;
	struct stops stops;

	bool is_recording;
	bool samples_later; /* a run waits for controller_start_sampling() */
	bool is_watched;    /* the front end has things to look at, so polls stay short */
	bool is_open_ended; /* by `coz start` */
	bool locations_checked;
	bool awaits_execution; /* the next process starts an end-to-end experiment */
	bool next_is_baseline;
	bool is_settled, uses_io_uring;
	uint32_t rings_heard;
	uint64_t next_tick, next_sweep, next_totals, next_counts;
	uint64_t troubles_at_begin[COZ_TROUBLES];
	char *leader;	      /* for a status line; NULL until something helps */
	struct error *notice; /* for the front end to show and free */
};

/* `session` is NULL, unless a process is already waiting for one. */
MUST_CHECK struct error *controller_create(bool under_gdb, const char *session,
					   struct controller **controller);
void controller_destroy(struct controller *controller);

/* Takes over `*options`. `debugged` is a process that is there already, in which
 * any addresses from GDB hold, or 0 if the program is yet to start. */
MUST_CHECK struct error *controller_begin_run(struct controller *controller,
					      struct options *options, const char *command,
					      pid_t debugged);
void controller_start_sampling(struct controller *controller, pid_t held);
/* Brings the file up to date in the middle of a run. */
void controller_flush(struct controller *controller);
/* How long the program has run in this run, less its stops. */
uint64_t controller_elapsed(const struct controller *controller);
/* Writes the totals, and why there are no results if there are none. The error is
 * that of a write which failed during the run. */
MUST_CHECK struct error *controller_end_run(struct controller *controller);

/* Does what is due, then sleeps until there is more or a signal comes.
 * Fails on a location that can never be found; the program is then still held. */
MUST_CHECK struct error *controller_poll(struct controller *controller);
/* Call it before we stop along with the program. */
void controller_suspend(struct controller *controller);
/* Whether --duration or --until-settled has been met. */
bool controller_is_done(const struct controller *controller);

/* For --end-to-end: around each execution. */
void controller_expect_execution(struct controller *controller);
void controller_finish_execution(struct controller *controller);

/* One line about the run so far. The caller frees it. */
char *controller_status(const struct controller *controller);

#endif
