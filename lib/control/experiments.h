/* Runs one experiment at a time on this machine, as a director orders. */
#ifndef COZ_EXPERIMENTS_H
#define COZ_EXPERIMENTS_H

#include "lib/control/budget.h"
#include "lib/control/collector.h"
#include "lib/control/queues.h"
#include "lib/control/threads.h"
#include "lib/linux/quota.h"

#define END_TO_END_POINT "end-to-end"

enum phase {
	PHASE_RESTING,
	PHASE_SETTLING, /* the speedup is on, while queues adjust */
	PHASE_MEASURING,
	PHASE_OVER,	 /* the speedup stays on until the next order */
	PHASE_WHOLE_RUN, /* an end-to-end experiment */
};

struct moment {
	uint64_t time, delay;
	struct core_totals cores;
	struct work_reading work;
};

/* Set the pointers, and zero the rest. */
struct experiments {
	const struct segment *segment;
	const struct options *options;
	const struct threads *threads;
	struct collector *collector;
	struct points *points;

	enum phase phase;
	struct order order;
	const struct subject *selected;
	struct live_point *pace; /* the order's, if it is being passed here */
	uint64_t phase_ends, give_up;
	uint64_t visits_when_due; /* of `pace`, once the phase's time is up */
	bool is_due;
	struct moment start;
	/* The requests in flight before a check, and at the last look since, or 0 once they are as
	 * few. */
	int64_t usual_backlog, backlog;

	struct budget budget;
	struct cpu_quota quota; /* while the program keeps running out of it; else zeros */

	/* In this run. */
	uint64_t began, calm_duration;
	uint64_t unvisited, advanced; /* the time with no point being passed, as of then */
	struct queues queues;
	uint64_t finished, oversized;
	uint64_t handoffs; /* in baselines */
	uint64_t excused;  /* in baselines, for a debugger's stops at new threads and processes */
};

void experiments_restart(struct experiments *experiments, uint64_t now);

/* The caller frees the list. */
pace_list experiments_paces(const struct experiments *experiments, uint64_t now);

/* False, and it rests, if the subject's code is in too many pieces. */
bool experiments_begin(struct experiments *experiments, const struct order *order);
/* Call it straight after points_read(). Returns whether the experiment has just ended, with that
 * outcome. If its visits do not come, it is dropped. */
bool experiments_advance(struct experiments *experiments, uint64_t now, struct outcome *outcome);
/* When to call that again. */
uint64_t experiments_next_turn(const struct experiments *experiments, uint64_t now);
/* Drops the experiment under way, and cancels all debts. */
void experiments_abandon(struct experiments *experiments);

/* One experiment over a whole execution, whose exit is the one visit. The first returns whether the
 * subject could be selected; if not, or if it is NULL, the order must be for a baseline. */
bool experiments_select(struct experiments *experiments, const struct subject *subject);
void experiments_begin_whole_run(struct experiments *experiments, const struct order *order);
/* With no `outcome`, it does not count. */
void experiments_end_whole_run(struct experiments *experiments, struct outcome *outcome);

#endif
