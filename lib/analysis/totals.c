/* Chooses the runs that count, and adds up their samples and visits. */
#include "lib/analysis/analysis.h"

#include "lib/base/text.h"

#include <math.h>

/* The same build shares a module with the newest run, and has no other version of any. */
static bool is_same_build(const struct run *run, const struct run *newest)
{
	bool shares = run->modules.count == 0 || newest->modules.count == 0;

	EACH (module, &run->modules) {
		EACH (current, &newest->modules) {
			if (module->path == current->path && module->build_id != current->build_id)
				return false;
			shares |= module->build_id == current->build_id;
		}
	}
	return shares;
}

static void choose_runs(struct analysis *analysis)
{
	const struct run *reference = NULL;
	size_t left_out = 0;

	EACH (each, &analysis->profile->runs) {
		const struct run *run = *each;

		if (run->started < analysis->options.since)
			continue;
		if (!analysis->newest || run->started >= analysis->newest->started)
			analysis->newest = run;
		if (run->modules.count && (!reference || run->started >= reference->started))
			reference = run;
	}
	EACH (each, &analysis->profile->runs) {
		const struct run *run = *each;
		const bool is_wanted = analysis->options.all_builds || !reference ||
				       run == reference || is_same_build(run, reference);

		if (run->started < analysis->options.since)
			continue;
		analysis->included[run->index] = is_wanted;
		left_out += !is_wanted;
	}
	if (left_out)
		analysis_warn(analysis, "other-builds",
			      "Left out: %zu run%s of another build or program.\n"
			      "`coz report --all` counts every run.",
			      left_out, plural(left_out));
}

static void add_usage(struct usage *sum, const struct usage *usage)
{
	sum->samples += usage->samples;
	sum->own += usage->own;
	sum->total += usage->total;
	sum->own_wait += usage->own_wait;
	sum->total_wait += usage->total_wait;
	sum->idle += usage->idle;
	sum->calm += usage->calm;
}

static void add_run(struct analysis *analysis, const struct run *run, struct point_total *points)
{
	/* Other profilers give counts alone, of about a millisecond each. */
	const uint64_t foreign_sample = 1000000;

	analysis->runs++;
	analysis->duration += run->duration;
	analysis->cpu += run->cpu;
	analysis->samples += run->samples;
	analysis->idle_share += run->idle_share * (double)run->duration;
	EACH (entry, &run->usages) {
		struct subject_total *total = &analysis->totals[(*entry)->subject];
		struct usage usage = (*entry)->usage;

		if (!run->id) {
			usage.own = usage.total = usage.samples * foreign_sample;
			analysis->cpu += usage.own;
			analysis->samples += usage.samples;
		}
		add_usage(&total->usage, &usage);
		total->calm_duration += run->calm_duration;
	}
	EACH (entry, &run->visits) {
		struct point_total *total = &points[(*entry)->point];

		total->point = analysis->profile->points.items[(*entry)->point];
		total->visits += (*entry)->visits;
		total->place = (*entry)->place ?: total->place;
	}
}

void analysis_add_up(struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE struct point_total *points = allocate(profile->points.count, sizeof *points);

	analysis->included = allocate(profile->runs.count, sizeof *analysis->included);
	analysis->totals = allocate(profile->subjects.count, sizeof *analysis->totals);
	choose_runs(analysis);
	EACH (run, &profile->runs)
		if (analysis->included[(*run)->index])
			add_run(analysis, *run, points);
	analysis->idle_share /= fmax((double)analysis->duration, 1);
	EACH (experiment, &profile->experiments) {
		if (!analysis->included[experiment->run])
			continue;
		analysis->experiments++;
		/* A run that was killed may not have written its totals. */
		for (uint32_t i = 0; i < experiment->measurement_count; i++) {
			const uint32_t point =
				profile->measurements.items[experiment->first_measurement + i]
					.point;

			points[point].point = profile->points.items[point];
		}
	}
	for (size_t i = 0; i < profile->points.count; i++)
		if (points[i].point)
			PUSH(&analysis->points, points[i]);
	for (size_t i = 0; i < profile->subjects.count; i++) {
		struct subject_total *total = &analysis->totals[i];
		const double cpu = analysis->cpu ? (double)analysis->cpu : NAN;

		total->cpu_share = (double)total->usage.total / cpu;
		total->own_share = (double)total->usage.own / cpu;
	}
}
