#include "lib/session/execution.h"

#include "lib/analysis/analysis.h"
#include "lib/base/random.h"
#include "lib/base/system.h"

static void draw_line(struct options *options, const struct profile *earlier)
{
	AUTO(analysis_clear)
	struct analysis analysis = analyse(earlier, (struct analysis_options){ 0 });
	struct random random = { options->seed + earlier->experiments.count };
	struct location chosen = { 0 };
	double total = 0;

	EACH (subject, &earlier->subjects) {
		const struct usage *usage = &analysis.totals[(*subject)->index].usage;
		const double weight = (*subject)->kind != SUBJECT_LINE ?
					      0 :
					      (double)(usage->own + usage->own_wait);

		total += weight;
		if (random_fraction(&random) * total < weight)
			error_free(location_parse((*subject)->location, &chosen));
	}
	options->fixed_by_chance = chosen.text && chosen.kind == LOCATION_LINE;
	if (options->fixed_by_chance)
		PUSH(&options->fixed, chosen);
}

bool execution_plan(struct options *options)
{
	AUTO(profile_clear) struct profile earlier = { 0 };

	if (options->repeat > 1)
		return true;
	if (strcmp(options->output, "-") != 0 && is_regular_file(options->output))
		error_free(profile_read_file(&earlier, options->output));

	const size_t count = earlier.experiments.count;

	if (options->speedup == ANY_SPEEDUP &&
	    (count == 0 || earlier.experiments.items[count - 1].speedup > 0))
		return true;
	if (options->fixed.count == 0)
		draw_line(options, &earlier);
	return false;
}
