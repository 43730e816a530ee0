/* The settings of a run, as the command line and GDB both give them. Strings are names. */
#ifndef COZ_OPTIONS_H
#define COZ_OPTIONS_H

#include "lib/base/table.h"
#include "lib/control/clauses.h"
#include "lib/profile/focus.h"
#include "lib/symbols/location.h"
#include "runtime/abi.h"

enum { ANY_SPEEDUP = -1 };
/* Joined programs all slow down by as much as the subject is sped up: here, to a fifth. */
enum { MOST_JOINED_SPEEDUP = 80 };
enum sampler_choice { SAMPLER_BEST, SAMPLER_PERF, SAMPLER_TIMER };

struct point_request {
	const char *name;
	enum coz_point_kind kind;
	struct location location;
	bool has_location; /* GDB has forms that only its addresses can express */
	struct clauses clauses;
	const char *bytecode;	    /* of its condition, as GDB lists it, or NULL */
	int breakpoint;		    /* GDB's number, or 0 */
	VECTOR(uint64_t) addresses; /* where GDB found it, in the process that it debugs */
};

struct assumed {
	struct location location;
	int percent;
};

struct options {
	const char *output, *load;
	const char *join, *service, *on;
	name_list binary_scope, source_scope;
	struct focus focus;
	VECTOR(struct point_request) points;
	VECTOR(struct location) fixed;
	VECTOR(struct assumed) assumed;
	bool together;	      /* what is fixed is one subject */
	bool fixed_by_chance; /* not by the user, so it is no error if it is gone */
	bool times_only;      /* no experiments; the scope is all but the system's libraries, */
	name_list modules;    /* and these, as binary_is_named() takes them */
	uint64_t period;      /* between samples, or 0 for the usual one */
	int speedup;
	bool end_to_end, until_settled;
	bool has_wait;	    /* the user has chosen when experiments start */
	bool is_open_ended; /* by `coz start` */
	long repeat;
	uint64_t wait, duration, seed;
	double max_slowdown;
	enum sampler_choice sampler;
	unsigned count_by;	   /* how many of the cheapest mechanisms to pass over */
	VECTOR(uint64_t) occupied; /* where GDB has a breakpoint or a thread is stopped */
	int verbosity;		   /* -1 for -q, 1 for -v */
};

MUST_CHECK struct error *point_request_check(const struct point_request *request);

struct options options_default(void);
/* For what only the whole set can show. */
MUST_CHECK struct error *options_check(const struct options *options);
/* Whether the search chooses what to test. */
bool options_leave_subjects_free(const struct options *options);
void options_clear(struct options *options);

#endif
