/* What passes between a director, which chooses experiments and records them, and a node, which is
 * tied to a machine and runs them. */
#ifndef COZ_ORDER_H
#define COZ_ORDER_H

#include "lib/profile/profile.h"

enum order_kind {
	ORDER_REST,
	ORDER_GAUGE, /* nobody pauses: joined programs hold their dilated baseline against it */
	ORDER_BASELINE,
	ORDER_TRIAL,
	ORDER_CHECK, /* really slows the subject, by as much as the report speeds it up */
	/* Really slows the whole program, by less than its slack: if throughput holds, something
	 * else sets the pace. */
	ORDER_PROBE,
	ORDER_KINDS
};

struct order {
	enum order_kind kind;
	const struct subject *subject; /* or NULL */
	int speedup;		       /* in percent */
	double dilation;	       /* the share of the time for which all code pauses */
	struct point pace;	       /* the experiment begins and ends on its visits */
	uint64_t length, visits_needed;
};

static inline bool order_disturbs(const struct order *order)
{
	return order->speedup > 0 || order->dilation > 0;
}

/* A point that is being passed. */
struct pace {
	struct point point;
	double gap;  /* between visits */
	double tail; /* the 99th percentile of its latency, or 0 */
};

typedef VECTOR(struct pace) pace_list;

/* What one point saw of an experiment. */
struct passage {
	struct point point;
	struct measurement measurement;
	struct histogram *latencies; /* or NULL */
};

/* Starts zeroed. */
struct outcome {
	struct experiment experiment;
	uint64_t wall;
	uint64_t elapsed; /* by the virtual clock, which knows no quota */
	uint64_t excused, handoffs;
	VECTOR(struct passage) passages;
};

static inline bool are_same_point(const struct point *first, const struct point *second)
{
	return first->name == second->name && first->kind == second->kind;
}

/* NULL if the point had no visits. */
struct passage *outcome_passage(const struct outcome *outcome, const struct point *point);
void outcome_clear(struct outcome *outcome);

#endif
