#include "lib/director/choose.h"

#include <math.h>
#include <sys/param.h>

/* Stages come first, since they stand far above the noise and every other gain rests on them. */
enum { LONGEST_OPENING = 8 };
/* The opening lasts while some worth is this unsure. */
#define OPENING_DOUBT 0.2
/* Sleeping threads are many and seldom matter, so they get one trial in this many. */
enum { DORMANT_EVERY = 20 };
/* The report recommends nothing as settled on fewer direct tests. */
enum { FEWEST_TRIALS = 3 };

/* A top subject is checked after each trial at first, and later only now and then. */
enum { FIRST_CHECKS = 6, CHECK_EVERY = 4, MOST_EAGER_CHECKS = 100 };

/* Of the trials after the opening. Spot checks get the rest. */
#define WORTH_BUDGET 0.4
#define CONFIRM_BUDGET 0.5
/* While some set is in question, it gets this much first. */
#define PLAN_BUDGET 0.25
/* A stage or a line with less time than this cannot be told from the noise. */
#define LEAST_RATE 0.02
/* Nor can a real slowdown tell a smaller gain than this from it. */
#define LEAST_CHECKED_GAIN 0.04

/* A tail is never known as well as a mean, so its doubts count for less. */
#define TAIL_DOUBT 0.5
/* Code with this share of all the busy time can be the whole of a tail. */
#define LEAST_TAIL_SHARE 0.01

static double least_rate(const struct analysis *analysis)
{
	const double busy = (double)analysis->cpu / fmax((double)analysis->sampled_duration, 1);

	return metric_is_tail(analysis->options.metric) ? LEAST_TAIL_SHARE * fmin(busy, 1) :
							  LEAST_RATE;
}

static uint64_t trials_of(const struct chooser *chooser, const struct subject *subject)
{
	const uint64_t *count = table_get(&chooser->trials, KEY(subject), 0);

	return count ? *count : 0;
}

static struct choice *find_choice(const struct chooser *chooser, const struct subject *subject)
{
	EACH (choice, &chooser->choices)
		if (choice->subject == subject)
			return choice;
	return NULL;
}

/* Its time over wall time, or until baselines have told that, over the run's. */
static double rate_of(const struct analysis *analysis, const struct subject *subject)
{
	const struct subject_total *total = &analysis->totals[subject->index];

	return total->rate > 0 ? total->rate :
				 (double)usage_time(&total->usage) /
					 fmax((double)analysis->sampled_duration, 1);
}

static bool is_dormant(const struct analysis *analysis, const struct subject *subject,
		       const struct result *result)
{
	return analysis_is_dormant(analysis, result ? result->thread : subject->thread,
				   &analysis->totals[subject->index].usage) &&
	       !(result && result->verdict == VERDICT_HELPS);
}

/* `result` is NULL if there is none yet. Returns the choice, which may be an earlier one. */
static struct choice *offer(struct chooser *chooser, const struct analysis *analysis,
			    const struct subject *subject, const struct result *result,
			    enum purpose purpose)
{
	const double rate = rate_of(analysis, subject->code ?: subject);
	const double weight = result && metric_is_tail(result->metric) ? TAIL_DOUBT : 1;
	const double width =
		result ? weight * (result->curve.half.high - result->curve.half.low) : NAN;
	struct choice *choice =
		find_choice(chooser, subject) ?:
						PUSH(&chooser->choices,
						     (struct choice){ subject, purpose, .rate = rate,
								      .is_dormant =
									      is_dormant(analysis, subject->code ?: subject,
											 result) });

	choice->doubt = fmax(choice->doubt, isnan(width) ? fmin(rate, 1) : width);
	return choice;
}

static void offer_as_fixed(struct chooser *chooser, const struct analysis *analysis,
			   const struct subject *subject)
{
	const bool is_analysed = subject->index < analysis->subject_count;

	PUSH(&chooser->choices,
	     (struct choice){ subject, TO_CONFIRM, 1,
			      .rate = is_analysed ? rate_of(analysis, subject) : 0,
			      .is_checked = true });
}

/* A stage that is nearly all of its thread would only repeat the thread's experiments. */
static bool is_worth_learning(const struct analysis *analysis, const struct subject *subject)
{
	const double rate = subject->kind == SUBJECT_THREAD || subject->kind == SUBJECT_STAGE ?
				    rate_of(analysis, subject) :
				    0;

	return rate > 0 && rate >= least_rate(analysis) &&
	       (!subject->stage || (activity_can_be_sped_up(subject->stage->activity) &&
				    rate < 0.9 * rate_of(analysis, subject->thread->subject)));
}

static void offer_stages(struct chooser *chooser, const struct analysis *analysis)
{
	for (enum subject_kind kind = SUBJECT_THREAD; kind <= SUBJECT_STAGE; kind++)
		EACH (result, &analysis->ranked[kind])
			if (is_worth_learning(analysis, result->subject))
				offer(chooser, analysis, result->subject, result, TO_LEARN_WORTH);
	for (size_t i = 0; i < analysis->subject_count; i++) {
		const struct subject *subject = analysis->profile->subjects.items[i];

		if (is_worth_learning(analysis, subject) && !find_choice(chooser, subject))
			offer(chooser, analysis, subject, NULL, TO_LEARN_WORTH);
	}
}

/* Code that several kinds of thread run is also tested in the one that runs it most. */
static void offer_to_confirm(struct chooser *chooser, const struct analysis *analysis,
			     const struct result *result, struct profile *profile)
{
	if (result->total->rate < least_rate(analysis))
		return;
	/* Work that a pool does for it can be tested only as the pool's. */
	if (!result->can_be_selected) {
		if (result->thread && result->thread->is_pool)
			PUSH(&chooser->choices,
			     (struct choice){ result->thread->subject, TO_CONFIRM,
					      result->curve.half.high - result->curve.half.low,
					      .rate = result->total->rate });
		return;
	}

	struct choice *choice = offer(chooser, analysis, result->subject, result, TO_CONFIRM);

	choice->purpose = TO_CONFIRM;
	choice->is_checked |= result->metric == METRIC_MEAN &&
			      fabs(result->curve.half.value) >= LEAST_CHECKED_GAIN;
	if (trials_of(chooser, result->subject) < FEWEST_TRIALS)
		choice->doubt = fmax(choice->doubt, fabs(result->curve.half.value));
	if (result->thread_share < 0.9)
		offer(chooser, analysis, profile_path(profile, result->subject, result->thread),
		      result, TO_CONFIRM)
			->doubt /= 2;
}

static void offer_code(struct chooser *chooser, const struct analysis *analysis,
		       struct profile *profile)
{
	EACH (total, &analysis->points) {
		const struct outline *outline = &total->outline;

		EACH (pick, &outline->picks)
			offer_to_confirm(chooser, analysis, pick->result, profile);
		EACH (result, &outline->lines)
			offer_to_confirm(chooser, analysis, *result, profile);
		EACH (result, &outline->doubts)
			offer_to_confirm(chooser, analysis, *result, profile);
	}
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++)
		EACH (result, &analysis->ranked[kind])
			if (result->can_be_selected && !result->total->is_redundant &&
			    result->total->rate >= least_rate(analysis))
				offer(chooser, analysis, result->subject, result, TO_SPOT_CHECK)
					->is_checked |= result->verdict == VERDICT_HURTS;
}

static void offer_plans(struct chooser *chooser, const struct analysis *analysis,
			const struct outline *outline, struct profile *profile)
{
	AUTO_FREE proposal_list proposals = plans_propose(analysis, outline);

	EACH (proposal, &proposals) {
		const struct result *tried = proposal->result;
		AUTO_FREE subject_list members = { 0 };

		for (size_t i = 0; i < proposal->count; i++)
			PUSH(&members, proposal->members[i]->subject);
		if (proposal_is_open(proposal))
			PUSH(&chooser->choices,
			     (struct choice){ profile_set(profile, &members), TO_PLAN,
					      tried ? fmin(2 * result_reach(tried), 1) : 1,
					      .speedup = (int)lround(100 * proposal->speedup) });
	}
}

/* Its checks do not yet rule out a gain of half the size. Where a hundred cannot, they would only
 * take time from other subjects. */
static bool is_unconfirmed(const struct result *result)
{
	const double gain = result->curve.half.value;

	return result->verdict == VERDICT_HELPS && result->check.value < gain &&
	       result->check.low < gain / 2 && result->checks < MOST_EAGER_CHECKS;
}

static bool lacks_checks(const struct result *result)
{
	return !result->checks || is_unconfirmed(result);
}

static bool awaits_checks(const struct result *result)
{
	const bool has_verdict =
		result->verdict == VERDICT_HELPS || result->verdict == VERDICT_HURTS;

	return result->has_failed_check ||
	       (has_verdict && result->experiments && lacks_checks(result));
}

static void note_checks(struct chooser *chooser, const struct analysis *analysis)
{
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++) {
		EACH (result, &analysis->ranked[kind]) {
			struct choice *choice = awaits_checks(result) ?
							find_choice(chooser, result->subject) :
							NULL;

			if (choice)
				choice->awaits_checks = true;
		}
	}
}

void choose_learn(struct chooser *chooser, const struct analysis *analysis, struct profile *profile,
		  const subject_list *fixed)
{
	chooser->choices.count = 0;
	chooser->seeks_tail = analysis->tail;
	chooser->is_fixed = fixed;
	if (fixed) {
		EACH (subject, fixed)
			offer_as_fixed(chooser, analysis, *subject);
	} else {
		for (const struct analysis *each = analysis; each; each = each->tail) {
			offer_stages(chooser, each);
			offer_code(chooser, each, profile);
		}
		EACH (total, &analysis->points)
			offer_plans(chooser, analysis, &total->outline, profile);
	}
	note_checks(chooser, analysis);
}

/* A narrower interval needs the square as many trials. Nothing here depends on the last
 * experiment's luck alone, so the estimates stay fair. */
static double weight_of(const struct chooser *chooser, const struct choice *choice)
{
	const double earlier = (double)(trials_of(chooser, choice->subject) - choice->trials);

	if (choice->is_dormant &&
	    chooser->all_trials < DORMANT_EVERY * chooser->dormant_trials + LONGEST_OPENING)
		return 0;
	return pow(choice->doubt, 2) *
	       pow((1 + earlier) / (1 + earlier + (double)choice->trials), 2);
}

static const struct subject *draw(const struct chooser *chooser, struct stock stock,
				  enum purpose purpose, double drawn)
{
	const bool is_fixed = chooser->is_fixed;
	const struct subject *chosen = NULL;
	double total = 0;

	/* One draw, rescaled at each step, so that a seed repeats whatever the list's length. */
	EACH (choice, &chooser->choices) {
		const double weight = is_fixed ? 1 : weight_of(chooser, choice);

		if (choice->purpose != purpose || !(weight > 0) ||
		    !stock.has(stock.context, choice->subject, !is_fixed))
			continue;
		total += weight;
		if (drawn * total < weight || !chosen) {
			chosen = choice->subject;
			drawn *= total / weight;
		} else {
			drawn = (drawn * total - weight) / (total - weight);
		}
	}
	return chosen;
}

static bool is_opening(const struct chooser *chooser)
{
	EACH (choice, &chooser->choices)
		if (choice->purpose == TO_LEARN_WORTH &&
		    weight_of(chooser, choice) > pow(OPENING_DOUBT, 2))
			return chooser->all_trials < LONGEST_OPENING;
	return false;
}

const struct subject *choose_subject(const struct chooser *chooser, struct stock stock,
				     struct random *random)
{
	const double lot = random_fraction(random), drawn = random_fraction(random);
	const enum purpose first = is_opening(chooser) || lot < WORTH_BUDGET ? TO_LEARN_WORTH :
				   lot < WORTH_BUDGET + CONFIRM_BUDGET	     ? TO_CONFIRM :
									       TO_SPOT_CHECK;
	const struct subject *subject =
		random_fraction(random) < PLAN_BUDGET ? draw(chooser, stock, TO_PLAN, drawn) : NULL;

	for (int i = 0; i < TO_PLAN && !subject; i++)
		subject = draw(chooser, stock, (first + i) % TO_PLAN, drawn);
	return subject;
}

int choose_speedup(const struct chooser *chooser, const struct subject *subject, uint64_t seed)
{
	/* The ranking is by 50%. A stage's small speedups give the slope that its lines share. */
	static const int of_code[] = { 50, 50, 100, 50, 75, 25, 50, 50 },
			 of_stage[] = { 50, 25, 50, 15, 75, 35, 50, 25 };
	const struct choice *choice = find_choice(chooser, subject);
	const uint64_t trials = trials_of(chooser, subject);
	/* By the trial's number, so that a seed repeats however many experiments are dropped. */
	const uint64_t drawn = random_next(&(struct random){ hash_word(seed, trials) });
	const size_t turn = (trials < 4 ? trials : drawn) % COUNT_OF(of_code);
	/* A percentile needs many requests at one speedup. */
	const bool is_for_tail = chooser->seeks_tail && trials % 3 != 2;
	const int speedup =
		is_for_tail ? 50 :
			      (subject->code || subject->members.count ? of_code : of_stage)[turn];

	if (choice && choice->speedup)
		return choice->speedup;
	/* Code that always runs would, at 100%, stop every other thread for good. */
	return speedup == 100 && !(choice && choice->rate > 0 && choice->rate <= 0.2) ? 75 :
											speedup;
}

void choose_count_trial(struct chooser *chooser, const struct subject *subject)
{
	uint64_t *count = table_ensure(&chooser->trials, KEY(subject), 0, sizeof *count);
	struct choice *choice = find_choice(chooser, subject);

	++*count;
	chooser->all_trials++;
	if (!choice)
		return;
	choice->trials++;
	chooser->dormant_trials += choice->is_dormant;
}

static bool is_checked(const struct choice *choice)
{
	return choice && choice->is_checked && subject_is_code(choice->subject);
}

bool choose_takes_check(const struct chooser *chooser, const struct subject *subject)
{
	const struct choice *choice = find_choice(chooser, subject);
	const uint64_t trials = trials_of(chooser, subject);

	return is_checked(choice) &&
	       (trials <= FIRST_CHECKS || trials % CHECK_EVERY == 0 || choice->awaits_checks);
}

bool choose_owes_checks(const struct chooser *chooser, const struct result *result)
{
	return lacks_checks(result) && is_checked(find_choice(chooser, result->subject));
}

bool choose_is_settled(const struct chooser *chooser, const struct analysis *analysis)
{
	EACH (choice, &chooser->choices)
		if ((!analysis->is_pooled || choice->purpose == TO_PLAN) &&
		    trials_of(chooser, choice->subject) <= FEWEST_TRIALS)
			return false;
	return analysis_is_settled(analysis);
}

void chooser_clear(struct chooser *chooser)
{
	CLEAR(&chooser->choices);
	table_clear(&chooser->trials, free);
	*chooser = (struct chooser){ 0 };
}
