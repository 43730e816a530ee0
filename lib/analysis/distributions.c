#include "lib/analysis/distributions.h"

#include <math.h>

/* With fewer, a histogram is a few spikes. */
enum { FEWEST_REQUESTS = 30 };
/* Gains are ranked at a speedup of 50%, so that is shown unless another has far more requests. */
#define HALF_PREFERRED 4

struct trials {
	const struct subject *subject;
	double speedup, requests;
};

typedef VECTOR(const struct trials *) trials_list;

static double weight_of(const struct trials *trials)
{
	return trials->requests * (trials->speedup == 0.5 ? HALF_PREFERRED : 1);
}

static int compare_trials(const void *a, const void *b)
{
	const struct trials *first = *(const struct trials *const *)a,
			    *second = *(const struct trials *const *)b;

	return ORDER(weight_of(second), weight_of(first))		    ?:
		       ORDER(first->subject->index, second->subject->index) ?:
		       ORDER(first->speedup, second->speedup);
}

static void count_requests(const struct profile *profile, const measured_list *all,
			   struct table *levels)
{
	EACH (measured, all) {
		const struct experiment *experiment =
			&profile->experiments.items[measured->experiment];
		const struct subject *subject = profile->subjects.items[experiment->subject];

		if (experiment->speedup == 0 ||
		    !(subject_is_code(subject) || subject->kind == SUBJECT_SET))
			continue;

		struct trials *trials = table_ensure(
			levels, KEY(subject), lround(1e6 * experiment->speedup), sizeof *trials);

		trials->subject = subject;
		trials->speedup = experiment->speedup;
		trials->requests += bins_count_below(
			&profile->bins,
			profile->measurements.items[measured->measurement].latencies, INFINITY);
	}
}

static void add_distribution(const struct profile *profile, const measured_list *all,
			     const struct trials *trials, distribution_list *list)
{
	EACH (known, list)
		if (known->subject == trials->subject)
			return;

	struct distribution *added =
		PUSH(list, (struct distribution){ trials->subject, .speedup = trials->speedup });

	EACH (measured, all) {
		const struct experiment *experiment =
			&profile->experiments.items[measured->experiment];

		if (experiment->subject == trials->subject->index &&
		    (experiment->speedup == 0 || experiment->speedup == trials->speedup))
			histogram_merge(
				experiment->speedup == 0 ? &added->now : &added->predicted,
				&profile->bins,
				profile->measurements.items[measured->measurement].latencies);
	}
	list->count -= added->now.total < FEWEST_REQUESTS;
}

distribution_list distributions_of(const struct analysis *analysis, const struct point_total *total,
				   size_t most)
{
	AUTO_FREE trials_list ranked = { 0 };
	distribution_list list = { 0 };
	struct table levels = { 0 };

	count_requests(analysis->profile, &total->measured, &levels);
	EACH_VALUE (const struct trials, trials, &levels)
		if (trials->requests >= FEWEST_REQUESTS)
			PUSH(&ranked, trials);
	SORT(&ranked, compare_trials);
	EACH (trials, &ranked)
		if (list.count < most)
			add_distribution(analysis->profile, &total->measured, *trials, &list);
	table_clear(&levels, free);
	return list;
}

struct histogram undisturbed_latencies(const struct analysis *analysis, const struct point *point)
{
	struct histogram histogram = { 0 };

	EACH (run, &analysis->profile->runs)
		EACH (entry, &(*run)->visits)
			if (analysis->included[(*run)->index] && (*entry)->point == point->index)
				histogram_merge(&histogram, &analysis->profile->bins,
						(*entry)->latencies);
	return histogram;
}
