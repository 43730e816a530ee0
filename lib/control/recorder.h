/* Writes a run's records, and keeps a copy in memory for the analysis. */
#ifndef COZ_RECORDER_H
#define COZ_RECORDER_H

#include "lib/base/text.h"
#include "lib/control/code.h"
#include "lib/control/order.h"
#include "lib/control/points.h"
#include "lib/symbols/source.h"

/* Starts zeroed, with `file` and `viewers` at -1. */
struct recorder {
	int file;
	int viewers; /* see live.h */
	/* If set, it gets each piece of text too. With no file, it is the only place that they go.
	 */
	void (*forward)(void *context, const char *text);
	void *context;
	bool has_no_file;
	struct sources sources;
	struct table described; /* the binaries and sources that this run has a record of */
	const char *path;
	char run[RUN_ID_SIZE + 1];
	uint64_t began;
	uint32_t execution; /* how many have ended in this run */
	struct text pending;
	struct profile profile; /* all of this controller's runs */
	bool has_gaps;		/* the file lacks something that `profile` has */
	struct error *failure;	/* the first write that failed */
};

struct run_totals {
	uint64_t duration, calm_duration, unvisited, unsampled;
	uint64_t samples, cpu, handoffs;
	double idle_share, stolen_share, outside_share;
};

/* A point's, in the run so far. */
struct visits {
	struct point point;
	const char *place; /* or NULL */
	uint64_t count, unmatched;
	struct histogram *latencies; /* that no trial touched, or NULL */
};

/* Begins a run, and the second writes its first records too. */
MUST_CHECK struct error *recorder_open(struct recorder *recorder, const char *path);
MUST_CHECK struct error *recorder_begin(struct recorder *recorder, const struct options *options,
					const char *command, const char *sampler, uint64_t period);
void recorder_end(struct recorder *recorder);
void recorder_clear(struct recorder *recorder);

void recorder_flush(struct recorder *recorder);
/* Writes records that `profile` has already. */
void recorder_store(struct recorder *recorder, const char *text);

/* Opens a record with that `about`. put_end() closes it. */
FILE *recorder_begin_note(struct recorder *recorder, const char *about);
FILE *recorder_begin_point_note(struct recorder *recorder, const char *about, struct point point,
				uint64_t visits);
/* Whether this run has yet to make a record of that kind about the thing. */
bool recorder_is_first_mention(struct recorder *recorder, const void *thing, const char *about);

/* These are in record_samples.c, and wait for the next flush. Ids count up from 0. */
#define NO_WAKER UINT32_MAX

struct stack_times {
	uint32_t id;
	struct amounts amounts;
};

void record_binary(struct recorder *recorder, struct code_file *file);
/* A binary that is in scope. */
void record_module(struct recorder *recorder, struct code_file *file);
void record_thread(struct recorder *recorder, uint32_t id, const struct thread_kind *thread,
		   uint32_t count);
void record_stage(struct recorder *recorder, uint32_t id, uint32_t thread, uint32_t waker,
		  struct stage stage);
/* `function` is the location of its function as a subject, or NULL if that is out of scope. */
void record_frame(struct recorder *recorder, uint32_t id, const struct code_file *file,
		  const struct source_frame *source, bool line_in_scope, const char *function);
void record_site(struct recorder *recorder, uint32_t id, struct site site, const uint32_t *frames);
void record_stack(struct recorder *recorder, uint32_t id, uint32_t stage, const uint32_t *sites,
		  uint32_t depth);
void record_times(struct recorder *recorder, const struct stack_times *times, size_t count);
void record_count_of_line(struct recorder *recorder, const char *location, const char *function,
			  uint64_t samples);

void record_visits(struct recorder *recorder, const struct visits *visits);
void record_service(struct recorder *recorder, struct run_service service);

/* These flush by themselves. */
void record_experiment(struct recorder *recorder, const struct subject *subject,
		       const struct outcome *outcome);
void record_totals(struct recorder *recorder, struct run_totals totals);
/* Its point may be one that the profile does not hold yet. */
void record_check(struct recorder *recorder, struct check check);
void record_probe(struct recorder *recorder, struct probe probe);
PRINTF_LIKE(3)
void record_warning(struct recorder *recorder, const char *code, const char *format, ...);

#endif
