/* Runs experiments: a baseline, then a trial of the same subject, and so on. */
#ifndef COZ_EXPERIMENTS_H
#define COZ_EXPERIMENTS_H

#include "lib/control/budget.h"
#include "lib/control/choose.h"
#include "lib/control/evenness.h"
#include "lib/control/queues.h"
#include "lib/linux/quota.h"

#define END_TO_END_POINT "end-to-end"

enum phase {
	PHASE_RESTING,
	PHASE_SETTLING, /* the speedup is on, while queues adjust */
	PHASE_MEASURING,
	PHASE_WHOLE_RUN, /* an end-to-end experiment */
};

struct moment {
	uint64_t time, delay;
	struct core_totals cores;
	struct work_reading work;
};

/* Set the pointers and `random`, and zero the rest. */
struct experiments {
	const struct segment *segment;
	const struct options *options;
	struct collector *collector;
	struct points *points;
	struct recorder *recorder;
	struct random random;
	struct chooser chooser;
	uint64_t review_due; /* from then on it rests after a trial, until the chooser has learnt */

	enum phase phase;
	const struct subject *subject;
	struct live_point *pace; /* the point that the experiment is sized and aligned by */
	int speedup;
	uint64_t length, visits_needed;
	uint64_t phase_ends, give_up;
	uint64_t visits_when_due; /* of `pace`, once the phase's time is up */
	bool is_due;
	struct moment start;

	/* A probe takes a trial's place. It really slows the program, by less than its
	 * slack: if throughput holds, something else sets the pace. */
	double slack;	 /* the share of time that busy threads wait for outside or a timer */
	double slowdown; /* not 0 during a probe */
	uint64_t probes, trials_since_probe;

	/* A check follows a trial. It really slows the subject, by as much as the report speeds it
	 * up. */
	bool is_checking;
	double calm_cost; /* the time of a visit in the last baseline, or 0 */
	/* The requests in flight before a check, and at the last look since, or 0 once they are as
	 * few. */
	int64_t usual_backlog, backlog;

	struct budget budget;
	struct cpu_quota quota; /* while the program keeps running out of it; else zeros */

	/* In this run. */
	uint64_t began, calm_duration;
	uint64_t unvisited, advanced; /* the time with no point being passed, as of then */
	struct evenness evenness;
	struct queues queues;
	uint64_t finished, oversized;
	uint64_t handoffs; /* in baselines */
	uint64_t excused;  /* in baselines, for a debugger's stops at new threads and processes */
};

void experiments_restart(struct experiments *experiments, uint64_t now);

/* Call it straight after points_read(). Returns when to call again. */
uint64_t experiments_advance(struct experiments *experiments, uint64_t now);

/* Drops the experiment under way, and cancels all debts. */
void experiments_abandon(struct experiments *experiments);
/* Whether it has yet to be really slowed, and can be. */
bool experiments_owe_checks(const struct experiments *experiments, const struct result *result);

/* One experiment over a whole execution, whose exit is the one visit. */
void experiments_begin_whole_run(struct experiments *experiments, bool is_baseline);
void experiments_end_whole_run(struct experiments *experiments);

#endif
