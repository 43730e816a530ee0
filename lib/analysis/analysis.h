/* What a profile says: every view is drawn from this. */
#ifndef COZ_ANALYSIS_H
#define COZ_ANALYSIS_H

#include "lib/analysis/call_tree.h"
#include "lib/analysis/plans.h"

/* With more idle time than this, something outside may be setting the pace. */
#define MOST_IDLE_SHARE 0.05

/* Of the CPU time. With more, pauses may miss a part of a gain. */
#define MOST_SPINNING 0.1

/* Of the machine's working time. At twice this, gains have come out 5 to 15 points too low. */
#define MOST_STOLEN_SHARE 0.05

/* Of a visit's time, among joined programs. With more outside them, or as far below 0 as the
 * second, a dilated system is too unlike the real one to speak for it. */
#define MOST_OUTSIDE_SHARE 0.8
#define LEAST_OUTSIDE_SHARE (-0.6)

struct point_total {
	const struct point *point;
	uint64_t visits;
	const char *place;
	enum metric metric;
	/* These are a latency's. */
	double latencies[METRICS]; /* where no trial touched them; NAN with too few requests */
	uint64_t unmatched;
	double fewest_requests; /* that a subject needs for a result, if none has a result; or 0 */
	measured_list measured;
	/* With stacks, if it is pooled: for each stratum, the slope for each unit of rate. */
	float *worths;
	struct outline outline;
	struct change_plan plan;
};

void point_total_clear(struct point_total *total);

struct thread_total {
	const char *name; /* tells it from the other kinds; NULL if no run that counts has it */
	uint32_t count;	  /* the most threads that were alive at once */
};

struct analysis_options {
	bool all_builds;
	enum subject_kind by;
	enum metric metric;	   /* for the latency points */
	bool with_tail;		   /* if that is the mean, analyse the 99th percentile too */
	uint64_t since;		   /* leaves out runs that started earlier, by the epoch */
	const struct run *build;   /* a run of the build to count, or NULL for the newest */
	const struct focus *focus; /* or NULL. It must outlive the analysis. */
	double least_share;	   /* of the CPU time, for a subject to be inferred */
	bool with_time_profiles;   /* even beside runs that have experiments */
	bool with_stacks;	   /* a ranking by path has them anyway */
};

/* Points into its profile, which must outlive it and stay as it is. */
struct analysis {
	const struct profile *profile;
	struct analysis_options options;
	bool *included;		  /* for each run */
	const struct run *newest; /* of those that count */
	bool has_other_builds, is_filtered;
	size_t runs, experiments;
	uint64_t duration, unvisited, cpu, samples;
	uint64_t sampled_duration;
	uint64_t rated_calm; /* the baselines of the runs that have the newest one's scope */
	double idle_share, stolen_share, handoff_rate;
	double outside_share; /* see `struct run` */
	bool is_unreliable;   /* trials missed a part of the system, so there is no verdict */
	double slowed_share;  /* of `duration`, in runs that GDB's stops or our taps slowed */
	/* Whether a client or a timer may set the pace, and whether probes say that it does not. */
	bool may_be_paced, responds_to_slowing;
	size_t subject_count;
	struct subject_total *totals; /* for each subject */
	struct thread_total *threads; /* for each kind */
	struct traces *traces;
	piece_list pieces; /* these two only with stacks */
	struct call_stacks stacks;
	bool is_pooled; /* gains are inferred for all the code; the next two need that */
	struct strata strata;
	call_tree paths; /* only with stacks */
	VECTOR(struct point_total) points;
	result_list ranked[SUBJECT_KINDS]; /* best first */
	result_choice results;		   /* of those, the ones to list */
	struct analysis *tail;		   /* see `with_tail`; or NULL */
	warning_list warnings;
	VECTOR(const struct run_binary *) binaries;  /* the last of each path */
	VECTOR(const struct run_service *) services; /* the last of each name */
	struct table sources;			     /* likewise: a run_source by its path */
	struct table files_by_base;		     /* a name_list by the last part of a path */
	struct table warned;			     /* by code, and by message */
};

struct analysis analyse(const struct profile *profile, struct analysis_options options);
void analysis_clear(struct analysis *analysis);

/* The newest run of an earlier build of the same program, or NULL. */
const struct run *analysis_previous_build(const struct analysis *analysis);

/* Adds the point's results for lines and functions to the table, by their subjects. */
void analysis_index_results(const struct analysis *analysis, const struct point *point,
			    struct table *results);

/* For a latency's mean: what to recommend for its tail, if that is something else. */
const struct result *analysis_tail_cause(const struct analysis *analysis,
					 const struct point *point);
/* What to recommend for one point, or for any if that is NULL. NULL if nothing surely helps. */
const struct result *analysis_best(const struct analysis *analysis, const struct point *point);
/* The point of that advice, or else the first. NULL if there is none. */
const struct point_total *analysis_leading_point(const struct analysis *analysis);
/* Like analysis_best(), for several changes together. */
const struct change_plan *analysis_plan(const struct analysis *analysis, const struct point *point);
/* Whether the time is mostly the sleep of dormant threads. `thread` may be NULL. */
bool analysis_is_dormant(const struct analysis *analysis, const struct thread_kind *thread,
			 const struct usage *usage);
bool analysis_is_settled(const struct analysis *analysis);

/* The shortest end of a location that tells its file from the others. */
const char *location_label(const struct analysis *analysis, const char *location);
/* That, or the name of a function or of a kind of thread. */
const char *subject_label(const struct analysis *analysis, const struct subject *subject);
/* NULL if the profile does not tell. */
const char *result_thread_name(const struct analysis *analysis, const struct result *result);

/* Adds a warning, unless the same one is there. */
PRINTF_LIKE(3)
void analysis_warn(struct analysis *analysis, const char *code, const char *format, ...);
void analysis_drop_warning(struct analysis *analysis, const char *code);

/* The parts of analyse(), in order. */
void analysis_add_up(struct analysis *analysis);
void analysis_judge_pace(struct analysis *analysis);
void analysis_index_names(struct analysis *analysis);
void analysis_infer(struct analysis *analysis, struct point_total *total,
		    const struct observations *all);
/* It changes the observations. */
void analysis_measure(struct analysis *analysis, const struct point *point,
		      struct observations *all);
void analysis_add_warnings(struct analysis *analysis);

bool analysis_is_fine_grained(const struct analysis *analysis);
void analysis_set_shares(const struct analysis *analysis, struct subject_total *total);

#endif
