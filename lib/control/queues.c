#include "lib/control/queues.h"

#include "lib/base/clock.h"

#include <stdlib.h>
#include <sys/param.h>

/* The weight that earlier baselines keep when one is added. One alone may have had a backlog. */
#define KEPT_WEIGHT 0.8
/* A rate that is higher by less is not worth waiting out. */
#define LEAST_EXCESS 1.03
/* A look at slow visits holds only one, and so about one wait. */
#define FEWEST_WAITS 0.75
/* The share of its waits that a thread with work in hand still makes, as for locks. */
#define STRAY_SHARE 0.125
#define LONGEST_BLIND_WAIT (500.0 * MILLISECOND)

enum { MOST_LOOKS = 40, MOST_PATIENCE = 10 };

/* What a kind of thread did in the baselines in which it waited, and so had no work in hand. */
struct keeping_up {
	double visits, work, waits;
	int patience; /* each such baseline adds one, and each trial that never settles takes one */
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
	queues->looks++;
	return latest;
}

void queues_begin(struct queues *queues, const void *point, const struct traffic *now)
{
	queues->habits =
		table_ensure(&queues->habits_by_point, KEY(point), 0, sizeof *queues->habits);
	queues->at_begin = queues->at_last_look = *now;
	queues->looks = 0;
}

void queues_note_baseline(struct queues *queues, const struct traffic *now)
{
	struct habits *habits = queues->habits;
	const struct traffic baseline = look(queues, now);

	queues->credited_at_baseline = now->credited;
	habits->usual = weighted_sum(KEPT_WEIGHT, &habits->usual, &baseline);
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++) {
		const struct kind_traffic *own = &baseline.kinds[kind];
		struct keeping_up *known = &habits->keeping_up[kind];

		if (own->waits > 1)
			*known = (struct keeping_up){ KEPT_WEIGHT * known->visits + baseline.visits,
						      KEPT_WEIGHT * known->work + own->work,
						      KEPT_WEIGHT * known->waits + own->waits,
						      MIN(known->patience + 1, MOST_PATIENCE) };
	}
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static double busy_cores(const struct traffic *traffic, int kind)
{
	return ratio(traffic->kinds[kind].work, traffic->time);
}

static bool is_far_fewer(double waits, double than)
{
	return than >= FEWEST_WAITS && waits <= STRAY_SHARE * than;
}

static double usual_waits(const struct traffic *usual, int kind, double visits)
{
	return visits * ratio(usual->kinds[kind].waits, usual->visits);
}

static bool busy_kind_began_waiting(const struct traffic *usual, const struct traffic *latest)
{
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++)
		if (busy_cores(usual, kind) > 0.5 &&
		    is_far_fewer(usual_waits(usual, kind, latest->visits),
				 latest->kinds[kind].waits))
			return true;
	return false;
}

static bool is_outrun(const struct queues *queues, int kind, const struct traffic *latest)
{
	const struct keeping_up *known = &queues->habits->keeping_up[kind];
	const struct kind_traffic *own = &latest->kinds[kind];
	const double scale = ratio(latest->visits, known->visits);

	/* The first look takes in waits that began before the trial. */
	return known->patience &&
	       scale * known->work > LEAST_EXCESS * own->threads * latest->time &&
	       (queues->looks == 1 || own->waits <= STRAY_SHARE * scale * known->waits);
}

/* Once queues are known to be moving, one calm look may be only a stall of the machine. */
static bool conclude(struct queues *queues, bool is_calm)
{
	const bool is_sure = queues->looks <= 2 || queues->was_calm;

	queues->was_calm = is_calm;
	return (is_calm && is_sure) || queues->looks >= MOST_LOOKS;
}

/* Visits that outrun a stage use up a queue beside it. Once they have, the faster stage waits. */
bool queues_settled_in_trial(struct queues *queues, const struct traffic *now)
{
	const struct traffic latest = look(queues, now);
	bool outruns = false;

	if (busy_kind_began_waiting(&queues->habits->usual, &latest))
		return conclude(queues, true);
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++)
		if (is_outrun(queues, kind, &latest)) {
			outruns = true;
			queues->habits->keeping_up[kind].patience -= queues->looks >= MOST_LOOKS;
		}
	return conclude(queues, !outruns);
}

/* A backlog makes the program faster than usual, but saves no more time than the trial took out. */
static bool may_have_backlog(const struct queues *queues, const struct traffic *whole)
{
	const struct traffic *usual = &queues->habits->usual;
	const double usual_time = whole->visits * ratio(usual->time, usual->visits);

	/* The first look is too short to tell the speed. */
	return (queues->looks == 1 || usual_time > LEAST_EXCESS * whole->time) &&
	       usual_time - whole->time < queues->at_begin.credited - queues->credited_at_baseline;
}

/* Of two stages with a queue between them, one waits once the queue is full or empty. */
static bool two_stages_never_wait(const struct habits *habits, const struct traffic *latest)
{
	int stages = 0;

	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++)
		stages += busy_cores(latest, kind) > 0.25 && latest->kinds[kind].waits == 0 &&
			  habits->keeping_up[kind].waits == 0;
	return stages >= 2;
}

/* Speed alone is no sign: waiting for a slow moment would make every baseline a slow one. */
bool queues_settled_since_trial(struct queues *queues, const struct traffic *now)
{
	const struct traffic *usual = &queues->habits->usual;
	const struct traffic whole = traffic_between(&queues->at_begin, now);
	const struct traffic latest = look(queues, now);
	bool stopped_waiting = false;

	/* Trials would keep up a backlog from the start, and no baseline would show a wait. */
	if (queues->blind_wait + latest.time <= LONGEST_BLIND_WAIT &&
	    two_stages_never_wait(queues->habits, &latest)) {
		queues->blind_wait += latest.time;
		return conclude(queues, false);
	}
	for (int kind = 0; kind < COZ_THREAD_KINDS; kind++)
		stopped_waiting |= busy_cores(&whole, kind) > busy_cores(usual, kind) / 2 &&
				   is_far_fewer(latest.kinds[kind].waits,
						usual_waits(usual, kind, latest.visits));
	return conclude(queues, !(stopped_waiting && may_have_backlog(queues, &whole)));
}

void queues_clear(struct queues *queues)
{
	table_clear(&queues->habits_by_point, free);
	*queues = (struct queues){ 0 };
}
