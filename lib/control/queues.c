#include "lib/control/queues.h"

#include <stdlib.h>

/* Of earlier baselines, at each new one. So one with a backlog does not pass for the usual. */
#define KEPT_SHARE 0.8
/* A rate that is higher by less is not worth waiting out. */
#define LEAST_EXCESS 1.03
/* Fewer may come, or fail to come, by chance. */
#define FEWEST_WAITS 1.5
/* Of the waits that were due. A thread that has no more to wait for still waits for locks. */
#define STRAY_SHARE 0.125

/* What a kind of thread did in the baselines in which it waited, and so had no work in hand. */
struct keeping_up {
	double visits, work, waits;
};

struct habits {
	struct traffic usual;
	struct keeping_up keeping_up[COZ_THREAD_KINDS];
};

static struct traffic weighted_sum(double weight, const struct traffic *weighted,
				   const struct traffic *other)
{
	struct traffic sum = *other;

	sum.time += weight * weighted->time;
	sum.visits += weight * weighted->visits;
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++) {
		sum.kinds[kind].work += weight * weighted->kinds[kind].work;
		sum.kinds[kind].waits += weight * weighted->kinds[kind].waits;
	}
	return sum;
}

static struct traffic traffic_between(const struct traffic *first, const struct traffic *last)
{
	return weighted_sum(-1, first, last);
}

static struct traffic look(struct queues *queues, const struct traffic *now)
{
	const struct traffic latest = traffic_between(&queues->at_last_look, now);

	queues->at_last_look = *now;
	return latest;
}

static bool is_first_look(const struct queues *queues)
{
	return queues->at_last_look.visits <= queues->at_begin.visits;
}

void queues_begin(struct queues *queues, const void *point, const struct traffic *now)
{
	queues->habits =
		table_ensure(&queues->habits_by_point, KEY(point), 0, sizeof *queues->habits);
	queues->at_begin = queues->at_last_look = *now;
}

void queues_note_baseline(struct queues *queues, const struct traffic *now)
{
	struct habits *habits = queues->habits;
	const struct traffic baseline = look(queues, now);

	habits->usual = weighted_sum(KEPT_SHARE, &habits->usual, &baseline);
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++) {
		const struct kind_traffic *own = &baseline.kinds[kind];
		struct keeping_up *known = &habits->keeping_up[kind];

		if (own->waits >= FEWEST_WAITS)
			*known = (struct keeping_up){ KEPT_SHARE * known->visits + baseline.visits,
						      KEPT_SHARE * known->work + own->work,
						      KEPT_SHARE * known->waits + own->waits };
	}
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static bool is_far_fewer(double waits, double than)
{
	return than >= FEWEST_WAITS && waits <= STRAY_SHARE * than;
}

static double usual_waits(const struct habits *habits, int kind, double visits)
{
	return visits * ratio(habits->usual.kinds[kind].waits, habits->usual.visits);
}

/* Visits that outrun a stage use up a queue beside it. Once they have, the faster stage waits. */
bool queues_settled_in_trial(struct queues *queues, const struct traffic *now)
{
	const struct habits *habits = queues->habits;
	/* It takes in waits that began before the trial. */
	const bool is_first = is_first_look(queues);
	const struct traffic latest = look(queues, now);
	bool outruns = false;

	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++) {
		const struct kind_traffic *own = &latest.kinds[kind];
		const struct keeping_up *known = &habits->keeping_up[kind];
		const double scale = ratio(latest.visits, known->visits);

		if (is_far_fewer(usual_waits(habits, kind, latest.visits), own->waits))
			return true;
		outruns |= scale * known->work > LEAST_EXCESS * own->threads * latest.time &&
			   (is_first || is_far_fewer(own->waits, scale * known->waits));
	}
	return !outruns;
}

/* A stage that works off a backlog does not wait, and the program is faster than usual. Speed alone
 * is no sign: waiting for a slow moment would make every baseline a slow one. */
bool queues_settled_after_trial(struct queues *queues, const struct traffic *now)
{
	const struct traffic *usual = &queues->habits->usual;
	const struct traffic whole = traffic_between(&queues->at_begin, now);
	/* It is too short to tell the speed. */
	const bool is_first = is_first_look(queues);
	const struct traffic latest = look(queues, now);

	if (!is_first &&
	    ratio(whole.visits, whole.time) <= LEAST_EXCESS * ratio(usual->visits, usual->time))
		return true;
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++) {
		const bool is_at_work = ratio(whole.kinds[kind].work, whole.time) >
					ratio(usual->kinds[kind].work, usual->time) / 2;

		if (is_at_work && is_far_fewer(latest.kinds[kind].waits,
					       usual_waits(queues->habits, kind, latest.visits)))
			return false;
	}
	return true;
}

void queues_clear(struct queues *queues)
{
	table_clear(&queues->habits_by_point, free);
	queues->habits = NULL;
}
