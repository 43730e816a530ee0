/* The search: decides where the next experiment goes. */
#ifndef COZ_CHOOSE_H
#define COZ_CHOOSE_H

#include "lib/analysis/analysis.h"
#include "lib/base/random.h"

enum purpose {
	TO_LEARN_WORTH, /* of a stage or a kind of thread, for all of the code in it */
	TO_CONFIRM,	/* what the report would say */
	TO_SPOT_CHECK,	/* any other code, in case its stage misleads */
	TO_PLAN,	/* a set, whose members may hold each other back */
};

struct choice {
	const struct subject *subject;
	enum purpose purpose;
	double doubt;	    /* what was unknown of its gain at the last review */
	double rate;	    /* its time over wall time */
	bool is_dormant;    /* it is mostly a sleep, in threads that hardly ever run */
	bool is_checked;    /* the report would give it a verdict near its top */
	bool awaits_checks; /* it has too few, or they do not bear its trials out */
	int speedup;	    /* the only one to try, or 0 */
	uint64_t trials;    /* since that review */
};

/* Starts zeroed. */
struct chooser {
	VECTOR(struct choice) choices;
	struct table trials; /* a count for each subject */
	uint64_t all_trials, dormant_trials;
	bool seeks_tail, is_fixed;
};

/* What there is to test. `lately` asks for code that is still being run. */
struct stock {
	bool (*has)(const void *context, const struct subject *subject, bool lately);
	const void *context;
};

/* Steers later choices to what the analysis leaves open. It must be of that profile. `fixed` is
 * NULL unless the user has named what to test. */
void choose_learn(struct chooser *chooser, const struct analysis *analysis, struct profile *profile,
		  const subject_list *fixed);

/* NULL if there is nothing to test. */
const struct subject *choose_subject(const struct chooser *chooser, struct stock stock,
				     struct random *random);
/* In percent, above 0. */
int choose_speedup(const struct chooser *chooser, const struct subject *subject, uint64_t seed);
/* Whether the trial that has just been counted is to be followed by a check. */
bool choose_takes_check(const struct chooser *chooser, const struct subject *subject);
bool choose_owes_checks(const struct chooser *chooser, const struct result *result);
void choose_count_trial(struct chooser *chooser, const struct subject *subject);

/* Whether more experiments are unlikely to change what is on top. */
bool choose_is_settled(const struct chooser *chooser, const struct analysis *analysis);

void chooser_clear(struct chooser *chooser);

#endif
