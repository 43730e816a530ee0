/* Chooses the runs that count, and adds up their samples and visits. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/distributions.h"
#include "lib/base/text.h"

#include <math.h>
#include <sys/param.h>

#define LITTLE_OF_A_CORE 0.1
/* Helpers that wake now and then make no more. */
#define FEW_HANDOFFS_PER_SECOND 20

/* The same build shares a module with the newest run, and has no other version of any. */
static bool is_same_build(const struct run *run, const struct run *newest)
{
	bool shares = run->modules.count == 0 || newest->modules.count == 0;

	EACH (binary, &run->binaries)
		EACH (current, &newest->binaries)
			if (binary->path == current->path && binary->digest != current->digest)
				return false;
	EACH (module, &run->modules) {
		EACH (current, &newest->modules) {
			if (module->path == current->path && module->build_id != current->build_id)
				return false;
			shares |= module->build_id == current->build_id &&
				  (*module->build_id || module->path == current->path);
		}
	}
	return shares;
}

static const struct run *newest_build(const struct analysis *analysis)
{
	const struct run *newest = NULL;

	EACH (run, &analysis->profile->runs)
		if ((*run)->started >= analysis->options.since && (*run)->modules.count &&
		    (!newest || (*run)->started >= newest->started))
			newest = *run;
	return newest;
}

/* Their scope is wider, so their time would not add up with that of the others. */
static void leave_out_time_profiles(struct analysis *analysis)
{
	bool has_experiments = false;

	EACH (run, &analysis->profile->runs)
		has_experiments |= analysis->included[(*run)->index] && (*run)->experiments;
	EACH (run, &analysis->profile->runs)
		analysis->included[(*run)->index] &= !(has_experiments && (*run)->is_times_only);
}

/* The newest run sets the scope and the focus, unless it ended too soon to say anything. */
static bool supersedes(const struct run *run, const struct run *other)
{
	return !other || (ORDER(run->experiments > 0, other->experiments > 0) ?:
				  ORDER(run->started, other->started)) >= 0;
}

/* Gives how many it has left out. */
static size_t leave_out_unlike(struct analysis *analysis, const struct run *newest,
			       bool (*are_alike)(const struct run *, const struct run *))
{
	size_t left_out = 0;

	EACH (run, &analysis->profile->runs) {
		if (newest && analysis->included[(*run)->index] && !are_alike(*run, newest)) {
			analysis->included[(*run)->index] = false;
			left_out++;
		}
	}
	return left_out;
}

static bool focus_alike(const struct run *run, const struct run *other)
{
	return focus_narrows_alike(&run->focus, &other->focus);
}

/* A view can narrow a run that had no focus, and can use one that had its own. */
static bool suits_view(const struct analysis *analysis, const struct run *run)
{
	const struct focus *view = analysis->options.focus;

	return !focus_narrows(&run->focus) || focus_narrows_alike(&run->focus, view) ||
	       (!focus_narrows(view) && !analysis->options.all_builds);
}

/* Their experiments selected other time, so they would answer another question. */
static void leave_out_other_focuses(struct analysis *analysis)
{
	const struct run *newest = NULL;

	EACH (run, &analysis->profile->runs)
		if (analysis->included[(*run)->index] &&
		    (!newest || (ORDER(suits_view(analysis, *run), suits_view(analysis, newest)) ?:
					 supersedes(*run, newest)) > 0))
			newest = *run;

	const size_t left_out = leave_out_unlike(analysis, newest, focus_alike);

	if (left_out)
		analysis_warn(
			analysis, "other-focus",
			"Left out: %zu run%s with another --under or --thread.\n"
			"Give `coz report` the options of the runs that you want, or --all for those with none.",
			left_out, plural(left_out));
}

static bool assume_alike(const struct run *run, const struct run *other)
{
	size_t shared = 0;

	EACH (own, &run->assumptions)
		EACH (each, &other->assumptions)
			shared += own->location == each->location && own->percent == each->percent;
	return shared >= MAX(run->assumptions.count, other->assumptions.count);
}

/* They are of another program, in effect. */
static void leave_out_other_assumptions(struct analysis *analysis)
{
	const struct run *newest = NULL;

	EACH (run, &analysis->profile->runs)
		if (analysis->included[(*run)->index] && supersedes(*run, newest))
			newest = *run;

	const size_t left_out = leave_out_unlike(analysis, newest, assume_alike);

	if (left_out)
		analysis_warn(
			analysis, "other-assumptions",
			"Left out: %zu run%s with another --assume, or none.\n"
			"The newest run decides. To keep both at hand, give each its own file with -o.",
			left_out, plural(left_out));
}

static void choose_runs(struct analysis *analysis)
{
	const struct run *reference = analysis->options.build ?: newest_build(analysis);
	size_t left_out = 0;

	EACH (each, &analysis->profile->runs) {
		const struct run *run = *each;
		const bool is_wanted = analysis->options.all_builds || !reference ||
				       run == reference || is_same_build(run, reference);

		if (run->started < analysis->options.since)
			continue;
		analysis->included[run->index] = is_wanted;
		left_out += !is_wanted;
	}
	if (!analysis->options.with_time_profiles)
		leave_out_time_profiles(analysis);
	leave_out_other_assumptions(analysis);
	leave_out_other_focuses(analysis);
	analysis->has_other_builds = left_out;
	if (left_out)
		analysis_warn(analysis, "other-builds",
			      "Left out: %zu run%s of another build or program.\n"
			      "`coz report --all` counts every run.",
			      left_out, plural(left_out));
}

static bool is_same_program(const struct run *run, const struct run *other)
{
	EACH (module, &run->modules)
		EACH (each, &other->modules)
			if (strcmp(path_base(module->path), path_base(each->path)) == 0)
				return true;
	return false;
}

const struct run *analysis_previous_build(const struct analysis *analysis)
{
	const struct run *newest = newest_build(analysis), *previous = NULL;

	EACH (run, &analysis->profile->runs)
		if (newest && !analysis->included[(*run)->index] && (*run)->experiments &&
		    is_same_program(*run, newest) &&
		    (!previous || (*run)->started >= previous->started))
			previous = *run;
	return previous;
}

static void add_files(struct analysis *analysis, const struct run *run)
{
	EACH (source, &run->sources)
		table_set(&analysis->sources, KEY(source->path), 0, source);
	EACH (binary, &run->binaries) {
		const struct run_binary **entry = NULL;

		EACH (known, &analysis->binaries)
			entry = (*known)->path == binary->path ? known : entry;
		*(entry ?: PUSH(&analysis->binaries, binary)) = binary;
	}
}

static int compare_services(const void *a, const void *b)
{
	return strverscmp((*(const struct run_service *const *)a)->name,
			  (*(const struct run_service *const *)b)->name);
}

static void add_services(struct analysis *analysis, const struct run *run)
{
	EACH (service, &run->services) {
		const struct run_service **entry = NULL;

		EACH (known, &analysis->services)
			entry = (*known)->name == service->name ? known : entry;
		*(entry ?: PUSH(&analysis->services, service)) = service;
	}
	SORT(&analysis->services, compare_services);
}

static bool has_warning(const struct run *run, const char *code)
{
	EACH (warning, &run->warnings)
		if (warning->code == name_of(code))
			return true;
	return false;
}

static void add_run(struct analysis *analysis, const struct run *run, struct point_total *points)
{
	const double handoff_rate = (double)run->handoffs / fmax((double)run->calm_duration, 1);

	if (supersedes(run, analysis->newest))
		analysis->newest = run;
	analysis->runs++;
	analysis->duration += run->duration;
	analysis->unvisited += run->unvisited;
	analysis->cpu += run->id ? run->cpu : 0;
	analysis->samples += run->id ? run->samples : 0;
	analysis->sampled_duration += run->duration - MIN(run->unsampled, run->duration);
	analysis->handoff_rate += handoff_rate * (double)run->duration;
	analysis->idle_share += run->idle_share * (double)run->duration;
	/* It holds up hand-offs, and leaves other gains as they are. */
	if (handoff_rate * 1e9 > FEW_HANDOFFS_PER_SECOND)
		analysis->stolen_share += fmin(run->stolen_share, 1) * (double)run->duration;
	if (has_warning(run, "debugger-stops") || has_warning(run, "costly-calls"))
		analysis->slowed_share += (double)run->duration;
	analysis->outside_share += run->outside_share * (double)run->duration;
	analysis->is_unreliable |= run->experiments && has_warning(run, "lone-rank");
	add_files(analysis, run);
	add_services(analysis, run);
	EACH (entry, &run->usages) {
		struct subject_total *total = &analysis->totals[(*entry)->subject];
		const struct usage usage = (*entry)->usage;

		if (!run->id) {
			analysis->cpu += usage.own;
			analysis->samples += usage.samples;
		}
		usage_add(&total->usage, &usage);
		total->calm_duration += run->calm_duration;
		total->text = (*entry)->text;
	}
	EACH (thread, &run->sampled.threads) {
		struct thread_total *total = &analysis->threads[thread->kind->index];

		total->count = MAX(total->count, MAX(thread->count, 1));
	}
	EACH (entry, &run->visits) {
		struct point_total *total = &points[(*entry)->point];

		total->point = analysis->profile->points.items[(*entry)->point];
		total->visits += (*entry)->visits;
		total->unmatched += (*entry)->unmatched;
		total->place = (*entry)->place ?: total->place;
	}
}

static void add_latencies(const struct analysis *analysis, struct point_total *total)
{
	const struct histogram histogram = undisturbed_latencies(analysis, total->point);

	total->metric = analysis->options.metric;
	metrics_of(&histogram, total->latencies);
}

static void add_experiment(struct analysis *analysis, const struct experiment *experiment,
			   struct point_total *points)
{
	const struct profile *profile = analysis->profile;

	analysis->experiments++;
	/* What the user has fixed is listed, whatever it is. */
	if (!profile->runs.items[experiment->run]->has_searched) {
		analysis->totals[experiment->subject].is_redundant = false;
		analysis->totals[experiment->subject].is_fixed = true;
	}
	for (uint32_t i = 0; i < experiment->measurement_count; i++) {
		const struct measured measured = { experiment - profile->experiments.items,
						   experiment->first_measurement + i };
		const uint32_t point = profile->measurements.items[measured.measurement].point;

		/* A run that was killed may not have written its totals. */
		points[point].point = profile->points.items[point];
		PUSH(&points[point].measured, measured);
	}
}

/* In a program that is mostly asleep, or whose threads take turns with the sleeper, a sleep may set
 * the pace. */
static bool is_dormant(const struct analysis *analysis, const struct thread_kind *thread)
{
	const struct usage *usage = &analysis->totals[thread->subject->index].usage;
	const double little = LITTLE_OF_A_CORE * (double)analysis->sampled_duration;
	uint64_t awaited = 0;

	EACH (stage, &analysis->profile->stages)
		awaited += (*stage)->waker && ((*stage)->waker == thread) !=
						      ((*stage)->thread == thread) ?
				   analysis->totals[(*stage)->subject->index].usage.idle :
				   0;
	return usage->total_wait > usage->total && (double)usage->total < little &&
	       (double)awaited < little && (double)analysis->cpu > 3 * little;
}

static void add_traces(struct analysis *analysis)
{
	uint64_t calm = 0;

	analysis->traces = NEW(struct traces);
	analysis->traces->shows_what_is_selected = true;
	if (!analysis->newest)
		return;
	*analysis->traces = traces_gather(analysis->profile, analysis->included, analysis->newest,
					  analysis->options.focus);
	usage_add_traces(analysis->traces, analysis->totals, analysis->subject_count);
	EACH (thread, &analysis->profile->threads)
		analysis->totals[(*thread)->subject->index].is_dormant =
			is_dormant(analysis, *thread);
	EACH (each, &analysis->profile->runs) {
		const struct run *run = *each;
		const uint64_t own = analysis->included[run->index] && run->sampled.stacks.count ?
					     run->calm_duration :
					     0;

		calm += own;
		analysis->rated_calm += run->scope == analysis->newest->scope ? own : 0;
	}
	for (size_t i = 0; i < analysis->subject_count; i++)
		analysis->totals[i].calm_duration += analysis->totals[i].thread ? calm : 0;
}

void analysis_set_shares(const struct analysis *analysis, struct subject_total *total)
{
	const double cpu = analysis->cpu ? (double)analysis->cpu : NAN;

	total->cpu_share = (double)total->usage.total / cpu;
	total->own_share = (double)total->usage.own / cpu;
}

void analysis_add_up(struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	AUTO_FREE struct point_total *points = allocate(profile->points.count, sizeof *points);

	analysis->included = allocate(profile->runs.count, sizeof *analysis->included);
	analysis->totals = allocate(profile->subjects.count, sizeof *analysis->totals);
	analysis->threads = allocate(profile->threads.count, sizeof *analysis->threads);
	choose_runs(analysis);
	EACH (run, &profile->runs)
		if (analysis->included[(*run)->index])
			add_run(analysis, *run, points);
	add_traces(analysis);
	analysis->idle_share /= fmax((double)analysis->duration, 1);
	analysis->stolen_share /= fmax((double)analysis->duration, 1);
	analysis->outside_share /= fmax((double)analysis->duration, 1);
	analysis->is_unreliable |= analysis->outside_share > MOST_OUTSIDE_SHARE ||
				   analysis->outside_share < LEAST_OUTSIDE_SHARE;
	analysis->slowed_share /= fmax((double)analysis->duration, 1);
	analysis->handoff_rate /= fmax((double)analysis->duration, 1);
	EACH (experiment, &profile->experiments)
		if (analysis->included[experiment->run])
			add_experiment(analysis, experiment, points);
	for (size_t i = 0; i < profile->points.count; i++)
		if (points[i].point)
			PUSH(&analysis->points, points[i]);
	EACH (total, &analysis->points)
		if (total->point->kind == POINT_LATENCY)
			add_latencies(analysis, total);
	for (size_t i = 0; i < analysis->subject_count; i++)
		analysis_set_shares(analysis, &analysis->totals[i]);
}
