/* What a speedup of one subject would do to one point. */
#ifndef COZ_RESULT_H
#define COZ_RESULT_H

#include "lib/analysis/curve.h"
#include "lib/analysis/usage.h"

/* What has this much of the CPU time is always accounted for: an ordinary profile would send its
 * reader to work on it. */
#define HOT_SHARE 0.1

/* A gain below this is not worth anybody's time. */
#define NEGLIGIBLE_GAIN 0.02

/* A queue may multiply the time that one request saves by this much. */
#define MOST_QUEUEING 8.0

enum verdict { VERDICT_UNSURE, VERDICT_HELPS, VERDICT_HURTS, VERDICT_NO_EFFECT };

struct result {
	const struct subject *subject;
	const struct point *point;
	const struct subject_total *total;
	struct curve curve;
	size_t experiments;		  /* its own trials. With none, it is inferred. */
	const struct thread_kind *thread; /* the kind that has most of its time, or NULL */
	float thread_share;		  /* of that time */
	const char *service;		  /* the one that has nearly all of it, or NULL */
	size_t checks;			  /* real slowdowns by half, if there are enough */
	struct estimate check;		  /* the loss that they show */
	float allowance;		  /* what the method's own error has added to its reach */
	bool has_failed_check;
	enum metric metric;
	enum verdict verdict;
	bool is_upper_bound;
	bool is_pooled;	      /* its curve draws on all trials, not on its own alone */
	bool can_be_selected; /* else much of it is the work of a pool that it waits for */
};

typedef VECTOR(struct result) result_list;
typedef VECTOR(const struct result *) result_choice;

/* What a subject's time allows, as gains for each unit of speedup. */
struct possible {
	double least, likeliest_most, most;
};

/* Each cuts the curve down to what is possible, unless tests show that samples missed some time. */
void result_limit_inferred(struct result *result, struct possible possible);
void result_limit_measured(struct result *result, struct possible possible);

/* Adds an error of the method, for each unit of speedup, to its intervals. */
void result_allow_for(struct result *result, double error);

/* Sets the verdict. An interval that clears zero, but not at the chance of `limits`, is widened to
 * take zero in, so that the two always agree. */
void result_judge(struct result *result, struct student_limits *limits, bool may_help);

/* Takes the verdict back. */
void result_withhold(struct result *result);

/* Whether an ordinary profile would send its reader there in vain. */
bool result_is_decoy(const struct result *result);
/* Whether most of its time is in code of the scope that it calls. */
bool result_passes_on(const struct result *result);
/* Whether it is a line of a search that only leads to others, and so tells nobody where to look. */
bool result_is_mere_call(const struct result *result);
/* Whether it helps, and is no mere call. */
bool result_is_advisable(const struct result *result);
/* Whether the line is nearly all of the function that it is in. */
bool result_stands_for(const struct result *line, const struct result *function);
/* Of its own time and its callees', on a CPU or waiting. NAN if the profile does not tell. */
double result_kernel_share(const struct result *result);
double result_wait_share(const struct result *result);
/* The farther end of its interval, from its gain at 50%. */
double result_reach(const struct result *result);
/* The part of that which a longer run would narrow. */
double result_reach_by_chance(const struct result *result);
/* Whether its interval is narrow enough to say something. */
bool result_is_telling(const struct result *result);

/* For qsort: best first. */
int compare_results(const void *a, const void *b);

const char *verdict_name(enum verdict verdict);
const char *basis_name(const struct result *result);

#endif
