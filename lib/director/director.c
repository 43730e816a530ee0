#include "lib/director/director.h"

#include "lib/base/clock.h"

#include <math.h>
#include <sys/param.h>

#define SHORTEST (24.0 * MILLISECOND)
#define FEWEST_PERIODS 6.0
#define LONGEST (500.0 * MILLISECOND)
/* Short experiments answer soon; long ones see past deep queues. So they grow. */
#define GROWTH 300
#define LARGEST_PROBE 0.25
/* Smaller subjects are never worth an experiment of their own. */
#define LEAST_REVIEWED_SHARE 0.005

/* In lengths of a review, so that they take little of the run. */
enum { REVIEWS_APART = 25 };
enum { CHECK_SLOWDOWN = 50 };

void director_restart(struct director *director, uint64_t now)
{
	director->random.state = director->options->seed;
	director->began = now;
	director->evenness = (struct evenness){ 0 };
	director->review_due = director->finished = 0;
	director->probes = director->trials_since_probe = 0;
	director->is_settled = false;
}

void director_clear(struct director *director)
{
	chooser_clear(&director->chooser);
	free(TAKE(director->leader));
}

static bool can_check(const struct director *director)
{
	return !director->options->end_to_end && !director->options->assumed.count &&
	       director->calm_cost > 0;
}

static void learn(struct director *director, const struct analysis *analysis,
		  const subject_list *fixed)
{
	struct profile *profile = &director->recorder->profile;
	AUTO_FREE subject_list set = { 0 };

	if (fixed && fixed->count && director->options->together) {
		const subject_list members = { fixed->items, MIN(fixed->count, MOST_MEMBERS), 0 };

		PUSH(&set, profile_set(profile, &members));
	}
	choose_learn(&director->chooser, analysis, profile, set.count ? &set : fixed);
}

static void note_standing(struct director *director, const struct analysis *analysis)
{
	const struct result *best = analysis_best(analysis, NULL);

	director->is_settled =
		choose_is_settled(&director->chooser, analysis) &&
		!(best && can_check(director) && choose_owes_checks(&director->chooser, best));
	free(director->leader);
	director->leader = best ? text_format("%s %+.0f%%", subject_label(analysis, best->subject),
					      100 * best->curve.half.value) :
				  NULL;
}

uint64_t director_review(struct director *director, const subject_list *fixed)
{
	struct profile *profile = &director->recorder->profile;
	const uint64_t began = clock_now();
	AUTO(analysis_clear)
	struct analysis analysis = analyse(
		profile,
		(struct analysis_options){
			.all_builds = true,
			.with_tail = true,
			.since = profile_run(profile, name_of(director->recorder->run))->started,
			.least_share = LEAST_REVIEWED_SHARE });

	learn(director, &analysis, fixed);
	note_standing(director, &analysis);

	const uint64_t now = clock_now(), gap = MIN((now - director->began) / 10, 30 * SECOND);

	director->review_due = now + MAX(gap, REVIEWS_APART * (now - began));
	return gap;
}

static uint64_t visits_needed(const struct pace *pace)
{
	return (uint64_t)fmin(fmax(200.0 * MILLISECOND / pace->gap, 2), 8);
}

static double length_for(const struct director *director, const struct pace *pace,
			 const struct survey *survey)
{
	/* Slow requests must begin and end in one experiment, and the queue behind them must
	 * settle. */
	enum { TAILS_IN_A_LENGTH = 8 };
	const double shortest = fmax(SHORTEST, FEWEST_PERIODS * (double)survey->period);
	const double grown = fmin(fmax((double)survey->sampled / GROWTH, shortest), LONGEST);
	const double usual = fmax(fmax(grown, (double)visits_needed(pace) * pace->gap),
				  fmin(TAILS_IN_A_LENGTH * pace->tail, LONGEST));

	return evenness_stretch(&director->evenness, usual);
}

/* Each point gets the same time, so a rare one cannot starve the others. */
static const struct pace *choose_pace(struct director *director, const struct survey *survey)
{
	const struct pace *chosen = NULL;
	double total = 0;

	EACH (pace, &survey->paces) {
		const double weight = 1 / length_for(director, pace, survey);

		total += weight;
		if (!chosen || random_fraction(&director->random) * total < weight)
			chosen = pace;
	}
	return chosen;
}

/* Each has a length of its own, so that baselines and trials cannot beat in time with the program.
 */
static struct order complete(struct director *director, const struct survey *survey,
			     struct order order)
{
	EACH (pace, &survey->paces)
		if (are_same_point(&pace->point, &director->pace.point))
			director->pace = *pace;
	order.pace = director->pace.point;
	order.visits_needed = visits_needed(&director->pace);
	order.length = (uint64_t)(length_for(director, &director->pace, survey) *
				  (0.65 + 0.7 * random_fraction(&director->random)));
	return order;
}

struct order director_open_pair(struct director *director, const struct survey *survey)
{
	const struct pace *pace = choose_pace(director, survey);
	const struct subject *subject =
		pace ? choose_subject(&director->chooser, survey->stock, &director->random) : NULL;

	if (!subject)
		return (struct order){ ORDER_REST };
	director->pace = *pace;
	return complete(director, survey, (struct order){ ORDER_BASELINE, .subject = subject });
}

int director_speedup(const struct director *director, const struct subject *subject)
{
	const int fixed = director->options->speedup;

	return fixed != ANY_SPEEDUP ?
		       fixed :
		       choose_speedup(&director->chooser, subject, director->options->seed);
}

static struct measurement measurement_of_pace(const struct order *order,
					      const struct outcome *outcome)
{
	const struct passage *passage = outcome_passage(outcome, &order->pace);

	return passage ? passage->measurement : (struct measurement){ 0 };
}

/* The time that a visit took, or was in flight for. */
static double cost_of_visit(const struct order *order, const struct outcome *outcome)
{
	const struct measurement measured = measurement_of_pace(order, outcome);

	return (double)outcome->elapsed *
	       (order->pace.kind == POINT_LATENCY ? measured.in_flight : 1) /
	       fmax((double)measured.visits, 1);
}

static void note_baseline(struct director *director, const struct order *order,
			  const struct outcome *outcome)
{
	const struct measurement measured = measurement_of_pace(order, outcome);
	const uint64_t progress[MEASURES] = { measured.visits, measured.work, measured.team_work };
	/* Fixed code is measured by visits alone. */
	const bool is_free = options_leave_subjects_free(director->options);
	double rates[MEASURES];

	for (enum measure measure = 0; measure < MEASURES; measure++)
		rates[measure] =
			(double)progress[is_free ? measure : BY_VISITS] / (double)outcome->wall;
	evenness_note(&director->evenness, rates);
	/* A check could not take a debugger's time off the clock, as this baseline has. */
	director->calm_cost = outcome->excused ? 0 : cost_of_visit(order, outcome);
}

void director_record(struct director *director, const struct order *order,
		     const struct outcome *outcome)
{
	const double visits = (double)measurement_of_pace(order, outcome).visits;

	if (order->kind == ORDER_CHECK) {
		record_check(
			director->recorder,
			(struct check){ order->subject, &order->pace, director->calm_cost,
					cost_of_visit(order, outcome),
					(double)outcome->experiment.credited / fmax(visits, 1) });
		return;
	}
	if (order->kind == ORDER_PROBE) {
		record_probe(director->recorder,
			     (struct probe){ order->dilation,
					     1 - visits / (double)outcome->wall /
							     director->evenness.rates[BY_VISITS] });
		director->probes++;
		return;
	}
	record_experiment(director->recorder, order->subject, outcome);
	director->finished++;
	if (order->kind == ORDER_BASELINE)
		note_baseline(director, order, outcome);
	else
		choose_count_trial(&director->chooser, order->subject);
}

static bool needs_probe(struct director *director, const struct survey *survey)
{
	const uint64_t trials_between = director->probes < 6 ? 2 : 12;

	return survey->slack > MOST_IDLE_SHARE && director->pace.point.kind == POINT_THROUGHPUT &&
	       !director->options->assumed.count && ++director->trials_since_probe > trials_between;
}

struct order director_follow(struct director *director, const struct order *order,
			     const struct survey *survey)
{
	const struct subject *subject = order->subject;
	const int speedup = order->kind == ORDER_BASELINE ? director_speedup(director, subject) : 0;

	if (order->kind == ORDER_TRIAL && can_check(director) &&
	    choose_takes_check(&director->chooser, subject))
		return complete(director, survey,
				(struct order){ ORDER_CHECK, subject, .speedup = CHECK_SLOWDOWN });
	if (speedup == 0)
		return (struct order){ ORDER_REST };
	if (!needs_probe(director, survey))
		return complete(director, survey,
				(struct order){ ORDER_TRIAL, subject, .speedup = speedup });
	director->trials_since_probe = 0;
	return complete(director, survey,
			(struct order){ ORDER_PROBE,
					.dilation = fmin(0.7 * survey->slack, LARGEST_PROBE) });
}

char *director_status(const struct director *director, uint64_t elapsed, uint64_t visits)
{
	return text_format("coz: %.0f s, %s visit%s, %s experiment%s%s%s", (double)elapsed / SECOND,
			   count_format(visits).text, plural(visits),
			   count_format(director->finished).text, plural(director->finished),
			   director->leader ? ", best so far " : "", director->leader ?: "");
}
