#include "lib/analysis/analysis.h"

#include <math.h>

/* A subject is held back if it gains less than this share of what its time suggests. */
#define HELD_BACK 0.6
/* Past a later knee, there is too little left to gain. */
#define LATEST_KNEE 0.65
/* Past this one, a speedup of 50% shows too little of what takes over. */
#define LATE_KNEE 0.4
/* Of the interval of a plan that needs no more trials. */
#define CLOSE_ENOUGH 0.02

enum { FEWEST_TRIALS = 4, ENOUGH_TRIALS = 40 };

static bool is_held_back(const struct analysis *analysis, const struct result *result)
{
	const struct subject_total *total = result->total;

	if (!(total->cpu_share >= HOT_SHARE) || !result->can_be_selected || !result->thread ||
	    2 * total->usage.spun > total->usage.total)
		return false;

	const double threads = analysis->totals[result->thread->subject->index].rate;
	const double suggested = fmax(total->rate / fmax(threads, 1), total->cpu_share) / 2;

	return result->curve.half.high < HELD_BACK * suggested || result->curve.knee < LATEST_KNEE;
}

static bool overlap(const struct result *a, const struct result *b)
{
	return a == b || (a->subject->kind != b->subject->kind &&
			  a->subject->function == b->subject->function);
}

static void offer(const struct analysis *analysis, result_choice *partners,
		  const struct result *result)
{
	if (partners->count == MOST_PARTNERS || !is_held_back(analysis, result))
		return;
	EACH (partner, partners)
		if (overlap(*partner, result))
			return;
	PUSH(partners, result);
}

static const struct result *find_set(const struct analysis *analysis,
				     const struct proposal *proposal)
{
	EACH (set, &analysis->ranked[SUBJECT_SET]) {
		size_t shared = 0;

		for (size_t i = 0; i < proposal->count; i++)
			shared += subject_has_member(set->subject, proposal->members[i]->subject);
		if (set->point == proposal->members[0]->point && shared == proposal->count &&
		    shared == set->subject->members.count)
			return set;
	}
	return NULL;
}

static void propose(const struct analysis *analysis, proposal_list *proposals,
		    struct proposal proposal)
{
	const struct thread_kind *thread = proposal.members[0]->thread;
	bool is_serial = analysis->threads[thread->index].count == 1;

	for (size_t i = 1; i < proposal.count; i++)
		is_serial &= proposal.members[i]->thread == thread;
	if (is_serial)
		return;
	proposal.speedup = proposal.members[0]->curve.knee > LATE_KNEE ? 0.75 : 0.5;
	proposal.result = find_set(analysis, &proposal);
	PUSH(proposals, proposal);
}

proposal_list plans_propose(const struct analysis *analysis, const struct outline *outline)
{
	AUTO_FREE result_choice partners = { 0 };
	proposal_list proposals = { 0 };
	struct proposal all = { 0 };

	if (outline->best && !is_held_back(analysis, outline->best))
		return proposals;
	if (outline->best)
		PUSH(&partners, outline->best);
	EACH (pick, &outline->picks)
		if (pick->depth == 0)
			offer(analysis, &partners, pick->result);
	EACH (hot, &outline->hot)
		offer(analysis, &partners, *hot);
	EACH (line, &outline->lines)
		offer(analysis, &partners, *line);
	for (; all.count < partners.count; all.count++) {
		all.members[all.count] = partners.items[all.count];
		for (size_t first = 0; first < all.count && !(outline->best && first); first++)
			propose(analysis, &proposals,
				(struct proposal){ { all.members[first], all.members[all.count] },
						   .count = 2 });
	}
	if (all.count > 2)
		propose(analysis, &proposals, all);
	return proposals;
}

bool proposal_is_open(const struct proposal *proposal)
{
	const struct result *set = proposal->result;
	const struct estimate alone =
		curve_predict(&proposal->members[0]->curve, proposal->speedup);

	if (!set || set->experiments < FEWEST_TRIALS)
		return true;
	return curve_predict(&set->curve, proposal->speedup).high >
		       fmax(alone.value, 0) + 2 * NEGLIGIBLE_GAIN &&
	       result_reach_by_chance(set) > CLOSE_ENOUGH && set->experiments < ENOUGH_TRIALS;
}

/* The most that a member gains alone. Unknown if some member has no result. */
static struct estimate best_alone(const struct analysis *analysis, const struct result *set,
				  double speedup)
{
	struct estimate best = { 0 };
	size_t found = 0;

	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++) {
		EACH (result, &analysis->ranked[kind]) {
			if (result->point != set->point ||
			    !subject_has_member(set->subject, result->subject))
				continue;

			const struct estimate gain = curve_predict(&result->curve, speedup);

			best = (struct estimate){ fmax(best.value, gain.value), 0,
						  fmax(best.high, gain.high) };
			found++;
		}
	}
	return found == set->subject->members.count ? best : (struct estimate){ NAN, NAN, NAN };
}

const struct subject *plan_member_for(const struct change_plan *plan, const struct result *result)
{
	if (!plan->set || !result)
		return NULL;
	EACH (member, &plan->set->subject->members)
		if (*member == result->subject ||
		    ((*member)->kind != result->subject->kind &&
		     (*member)->function == result->subject->function))
			return *member;
	return NULL;
}

static const struct curve_point *most_tried(const struct curve *curve)
{
	const struct curve_point *most = curve->points.items;

	EACH (point, &curve->points)
		most = point->experiments > most->experiments ? point : most;
	return most;
}

/* A larger set has to be surely better than a smaller one. */
static bool beats(const struct change_plan *plan, const struct change_plan *other)
{
	const size_t size = plan->set->subject->members.count;
	const size_t other_size = other->set ? other->set->subject->members.count : size;

	return size > other_size ? plan->gain.low > other->gain.high :
	       size < other_size ? plan->gain.high >= other->gain.low :
				   plan->gain.low > other->gain.low;
}

struct change_plan plan_choose(const struct analysis *analysis, const struct point *point,
			       const struct outline *outline)
{
	struct change_plan best = { 0 };

	EACH (set, &analysis->ranked[SUBJECT_SET]) {
		if (set->point != point || set->verdict != VERDICT_HELPS)
			continue;

		const struct curve_point *level = most_tried(&set->curve);
		const struct estimate alone = best_alone(analysis, set, level->speedup);
		struct change_plan plan = { set, NULL, level->speedup, level->gain };

		plan.leader = plan_member_for(&plan, outline->best);
		if (plan.gain.low > alone.value + NEGLIGIBLE_GAIN && plan.gain.value > alone.high &&
		    beats(&plan, &best))
			best = plan;
	}
	return best;
}
