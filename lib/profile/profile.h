/* What profile files hold, in memory. coz-profile(5) describes the format.
 * Strings are names (table.h), and times are nanoseconds. */
#ifndef COZ_PROFILE_H
#define COZ_PROFILE_H

#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/profile/focus.h"
#include "lib/profile/histogram.h"
#include "lib/profile/samples.h"
#include "lib/profile/slices.h"

#include <stdbool.h>

enum { PROFILE_VERSION = 2, RUN_ID_SIZE = 16, LONGEST_PROFILE_LINE = 1 << 20 };

/* Where a subject's time went. "Own" leaves out the in-scope code that it calls. */
struct usage {
	uint64_t samples;
	uint64_t own, total;	       /* on a CPU */
	uint64_t kernel, spun;	       /* the parts of `total` in the kernel, and in spin loops */
	uint64_t held;		       /* the part of it under a lock that others wait for */
	uint64_t own_wait, total_wait; /* asleep, or waiting for a disk or a service */
	uint64_t idle;
	uint64_t calm; /* total and total_wait, during experiments in which nobody paused */
};

enum point_kind { POINT_THROUGHPUT, POINT_LATENCY };

struct point {
	const char *name;
	enum point_kind kind;
	uint32_t index;
};

/* A large profile has millions, so it is kept small. */
struct measurement {
	uint32_t point : 31;
	bool is_aligned : 1; /* the experiment began and ended on a visit of this point */
	float in_flight;
	uint64_t visits; /* arrivals, for latency */
	uint64_t departures;
	/* CPU time: of the threads that pass the point, and with those that keep in step. Or 0. */
	float work, team_work;
	struct bin_range latencies; /* of the requests that ended, in the profile's `bins` */
};

struct experiment {
	uint32_t run, subject;
	uint32_t execution; /* of the command, within the run */
	uint32_t first_measurement, measurement_count;
	uint32_t selected_samples;
	double speedup;
	uint64_t duration; /* less the delay */
	uint64_t delay;
	uint64_t credited;	/* speedup times selected time, over all threads */
	uint64_t paused;	/* over all threads */
	uint64_t selected_time; /* by the samples; in baselines only */
};

/* The program really paused for a share of the time, and lost a share of its throughput. */
struct probe {
	double slowdown, loss;
};

/* The subject was really slowed by half. Each time is that of one visit. */
struct check {
	const struct subject *subject;
	const struct point *point;
	double before, after;
	double dose; /* the time added */
};

/* A change that a run took as made. */
struct assumption {
	const char *location; /* as it was typed */
	int percent;
};

struct warning {
	const char *code, *message;
};

typedef VECTOR(struct warning) warning_list;

struct run_module {
	const char *path, *build_id;
};

enum binary_kind { BINARY_PROGRAM, BINARY_LIBRARY, BINARY_CLASSES, BINARY_SYSTEM };

/* Any binary in which a sample fell. */
struct run_binary {
	const char *path, *build_id;
	uint64_t digest; /* of its code, if it has no build id */
	enum binary_kind kind;
};

/* A source file, as it was during the run. */
struct run_source {
	const char *path;
	uint64_t digest;
	bool was_newer; /* than the binary */
};

/* One of several programs that were started apart. */
struct run_service {
	const char *name, *command;
	const char *host;	/* or NULL */
	uint64_t calm_duration; /* the run's, less what it was away for; or 0 if that is all */
};

struct run_usage {
	uint32_t subject;
	uint32_t text; /* a hash of its source line, or 0 */
	struct usage usage;
};

struct run_visits {
	uint32_t point;
	uint64_t visits;
	const char *place;	    /* FILE:LINE, if it was set by location */
	uint64_t unmatched;	    /* begins that got no end */
	struct bin_range latencies; /* of the requests that no trial touched */
};

struct run_stack {
	const char *frames; /* outermost first, joined by ';' */
	const char *module; /* of the innermost */
	uint64_t time;
};

struct run_address {
	const char *module; /* its path */
	uint64_t address;
	const char *location, *function; /* the location is NULL without debug info */
	const char *symbol;   /* the function into which `function` was inlined, or the same */
	const char *declared; /* where that is, or NULL */
	uint64_t samples, time;
};

struct run {
	const char *id; /* NULL if another profiler wrote it */
	const char *command;
	uint64_t version;
	uint64_t started;   /* since the epoch */
	bool is_times_only; /* by `coz prof` */
	bool has_searched;  /* nothing was fixed, so its experiments speak for all of its code */
	uint64_t scope;	    /* a digest of the options that set it */
	struct focus focus;
	VECTOR(struct assumption) assumptions;
	uint64_t duration, calm_duration;
	uint64_t unvisited; /* the time in which no point was being passed */
	uint64_t unsampled; /* the time with sampling off, to spare the program */
	uint64_t samples, cpu, experiments;
	uint64_t handoffs;   /* in baselines */
	double idle_share;   /* of busy threads' time, spent waiting for outside work */
	double stolen_share; /* of the machine's working time, taken by a hypervisor */
	/* Of joined programs: the share of a visit's time that no dilation reached, as in the
	 * network. Below 0, dilating cost more than it should. */
	double outside_share;
	VECTOR(struct run_module) modules; /* those in scope with a sample or a point */
	VECTOR(struct run_binary) binaries;
	VECTOR(struct run_source) sources;
	VECTOR(struct run_service) services;
	warning_list warnings;
	VECTOR(struct probe) probes;
	VECTOR(struct check) checks;
	struct run_samples sampled;
	struct run_slices slices;
	VECTOR(struct run_usage *) usages; /* only before version 2, which has `sampled` */
	VECTOR(struct run_visits *) visits;
	/* From version 2 on, profile_list_times() makes these two from `sampled`. */
	VECTOR(struct run_stack *) stacks;
	VECTOR(struct run_address *) addresses;
	uint32_t index;
};

/* Starts zeroed, but for what to skip. */
struct profile {
	bool skips_addresses, skips_stacks;
	VECTOR(struct run *) runs;
	VECTOR(struct subject *) subjects;
	VECTOR(struct thread_kind *) threads;
	VECTOR(struct stage *) stages;
	VECTOR(struct point *) points;
	VECTOR(struct experiment) experiments;
	VECTOR(struct measurement) measurements;
	bin_list bins;
	size_t torn_lines, wrapped_experiments;
	struct table run_index, subject_index, thread_index, stage_index, point_index;
	struct table usage_index, visits_index, stack_index, address_index;
};

/* These add to the profile. After an error it holds what came before. */
MUST_CHECK struct error *profile_read_file(struct profile *profile, const char *path);
MUST_CHECK struct error *profile_read_stream(struct profile *profile, FILE *in, const char *name);
void profile_clear(struct profile *profile);

/* These find an entry, or add it. A NULL id always adds a run. */
struct run *profile_run(struct profile *profile, const char *id);
struct subject *profile_subject(struct profile *profile, const char *location, const char *function,
				enum subject_kind kind);
const struct subject *profile_path(struct profile *profile, const struct subject *code,
				   const struct thread_kind *thread);
/* Their order does not matter. One alone is its own set. There must be one. */
const struct subject *profile_set(struct profile *profile, const subject_list *members);
const struct thread_kind *profile_thread(struct profile *profile, struct thread_kind like);
const struct stage *profile_stage(struct profile *profile, struct stage like);
struct point *profile_point(struct profile *profile, const char *name, enum point_kind kind);
struct run_usage *profile_usage(struct profile *profile, struct run *run,
				const struct subject *subject);
struct run_visits *profile_visits(struct profile *profile, struct run *run,
				  const struct point *point);
struct run_stack *profile_stack(struct profile *profile, struct run *run, const char *frames,
				const char *module);
struct run_address *profile_address(struct profile *profile, struct run *run, const char *module,
				    uint64_t address);

/* Lists the CPU time within the focus by address and by stack, unless the profile skips those. */
void profile_list_times(struct profile *profile, const struct focus *focus);

/* NULL if it has none of that name. */
struct run_service *run_service(const struct run *run, const char *name);

const char *point_kind_name(enum point_kind kind);
const char *binary_kind_name(enum binary_kind kind);

/* FILE:LINE as a name, or NULL if the file is. */
const char *location_of(const char *file, int line);
/* Splits FILE:LINE. The file is a name; the line is 0 if there is none. */
const char *location_file(const char *location, int *line);

#endif
