/* Decides which experiment comes next, and records each outcome: a baseline, then a trial of the
 * same subject, and so on. It knows no machine. */
#ifndef COZ_DIRECTOR_H
#define COZ_DIRECTOR_H

#include "lib/control/recorder.h"
#include "lib/director/choose.h"
#include "lib/director/evenness.h"

/* How things stand with the program. */
struct survey {
	pace_list paces;
	struct stock stock;
	uint64_t sampled; /* the time of the run with sampling on */
	uint64_t period;  /* between samples */
	double slack;	  /* the share of time that busy threads wait for outside or a timer */
};

static inline void survey_clear(struct survey *survey)
{
	CLEAR(&survey->paces);
}

/* Set the first two and zero the rest. */
struct director {
	const struct options *options;
	struct recorder *recorder;
	struct random random;
	struct chooser chooser;
	struct evenness evenness;
	struct pace pace; /* of the pair under way */
	double calm_cost; /* the time of a visit in the last baseline, or 0 */
	uint64_t began, finished;
	uint64_t probes, trials_since_probe;
	/* As of the last review. */
	uint64_t review_due; /* from then on it rests after a trial, until the chooser has learnt */
	bool is_settled;
	char *leader; /* NULL until something helps */
};

void director_restart(struct director *director, uint64_t now);
/* Also starts a new run. */
void director_clear(struct director *director);

/* Analyses the run so far. That takes a core, so it comes between experiments, ever less often.
 * `fixed` is NULL unless the user has named what to test. Returns the usual time between reviews.
 */
uint64_t director_review(struct director *director, const subject_list *fixed);

/* The baseline of a new pair, or a rest if there is nothing to test. */
struct order director_open_pair(struct director *director, const struct survey *survey);
void director_record(struct director *director, const struct order *order,
		     const struct outcome *outcome);
/* What comes after that order. A rest ends the pair. */
struct order director_follow(struct director *director, const struct order *order,
			     const struct survey *survey);
/* In percent. */
int director_speedup(const struct director *director, const struct subject *subject);

/* One line about the run so far. The caller frees it. */
char *director_status(const struct director *director, uint64_t elapsed, uint64_t visits);

#endif
