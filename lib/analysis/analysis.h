/* What a profile says: every view is drawn from this. */
#ifndef COZ_ANALYSIS_H
#define COZ_ANALYSIS_H

#include "lib/analysis/curve.h"

/* A gain below this is not worth anybody's time. */
#define NEGLIGIBLE_GAIN 0.02
/* With more idle time than this, something outside may be setting the pace. */
#define MOST_IDLE_SHARE 0.05

enum verdict { VERDICT_UNSURE, VERDICT_HELPS, VERDICT_HURTS, VERDICT_NO_EFFECT };

struct result {
	const struct subject *subject;
	const struct point *point;
	struct curve curve;
	enum verdict verdict;
	size_t experiments;
	bool is_upper_bound;
};

/* Summed over the runs that count. */
struct subject_total {
	struct usage usage;
	double cpu_share, own_share; /* NAN if there are no samples */
	uint64_t calm_duration;	     /* of the runs in which it was seen */
	uint32_t text;		     /* the hash of its source line in the last of them, or 0 */
};

struct point_total {
	const struct point *point;
	uint64_t visits;
	const char *place;
	measured_list measured;
};

struct analysis_options {
	bool all_builds;
	enum subject_kind by;
	uint64_t since;		 /* leaves out runs that started earlier, by the epoch */
	const struct run *build; /* a run of the build to count, or NULL for the newest */
	bool with_time_profiles; /* even beside runs that have experiments */
};

/* Points into its profile, which must outlive it and stay as it is. */
struct analysis {
	const struct profile *profile;
	struct analysis_options options;
	bool *included;		  /* for each run */
	const struct run *newest; /* of those that count */
	bool has_other_builds, is_filtered;
	size_t runs, experiments;
	uint64_t duration, cpu, samples;
	double idle_share;
	/* Whether a client or a timer may set the pace, and whether probes say that it does not. */
	bool may_be_paced, responds_to_slowing;
	struct subject_total *totals; /* for each subject */
	VECTOR(struct point_total) points;
	VECTOR(struct result) results; /* best first */
	warning_list warnings;
	VECTOR(const struct run_binary *) binaries; /* the last of each path */
	struct table sources;			    /* likewise: a run_source by its path */
	struct table files_by_base;		    /* a name_list by the last part of a path */
	struct table warned;			    /* by code, and by message */
};

struct analysis analyse(const struct profile *profile, struct analysis_options options);
void analysis_clear(struct analysis *analysis);

/* The newest run of an earlier build of the same program, or NULL. */
const struct run *analysis_previous_build(const struct analysis *analysis);

/* Adds the point's results to the table, by their subjects. */
void analysis_index_results(const struct analysis *analysis, const struct point *point,
			    struct table *results);

/* Whether an ordinary profile would send its reader there in vain. */
bool result_is_decoy(const struct analysis *analysis, const struct result *result);

/* The shortest end of a location that tells its file from the others. */
const char *location_label(const struct analysis *analysis, const char *location);
/* That, or a function's name. */
const char *subject_label(const struct analysis *analysis, const struct subject *subject);

/* Adds a warning, unless the same one is there. */
PRINTF_LIKE(3)
void analysis_warn(struct analysis *analysis, const char *code, const char *format, ...);
void analysis_drop_warning(struct analysis *analysis, const char *code);

/* The parts of analyse(), in order. */
void analysis_add_up(struct analysis *analysis);
void analysis_judge_pace(struct analysis *analysis);
void analysis_index_files(struct analysis *analysis);
void analysis_add_warnings(struct analysis *analysis);

const char *verdict_name(enum verdict verdict);

#endif
