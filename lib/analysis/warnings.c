/* What a reader of the results has to be told. */
#include "lib/analysis/analysis.h"

#include "lib/analysis/filter.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#include <math.h>

/* A point that is passed for less of the run misses a phase that matters. */
#define MOST_OF_A_RUN 0.85

void analysis_warn(struct analysis *analysis, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);
	const char *message = name_of(text);

	va_end(arguments);
	if (table_get(&analysis->warned, 0, KEY(message)))
		return;
	table_set(&analysis->warned, 0, KEY(message), message);
	table_set(&analysis->warned, KEY(name_of(code)), 0, message);
	PUSH(&analysis->warnings, (struct warning){ name_of(code), message });
}

void analysis_drop_warning(struct analysis *analysis, const char *code)
{
	size_t kept = 0;

	EACH (warning, &analysis->warnings)
		if (strcmp(warning->code, code) != 0)
			analysis->warnings.items[kept++] = *warning;
	analysis->warnings.count = kept;
}

/* Why one run came to little is no news once it is old, or others have made up for it. */
static bool is_outdated(const struct analysis *analysis, const struct run *run, const char *code)
{
	enum { ENOUGH_EXPERIMENTS = 8 };

	if (strcmp(code, "run-too-short") == 0 || strcmp(code, "too-few-visits") == 0)
		return run != analysis->newest || analysis->experiments >= ENOUGH_EXPERIMENTS;
	return run != analysis->newest && (table_get(&analysis->warned, KEY(code), 0) ||
					   starts_with(code, "point-") || !run->experiments);
}

static void repeat_recorded(struct analysis *analysis)
{
	for (size_t i = analysis->profile->runs.count; i--;) {
		const struct run *run = analysis->profile->runs.items[i];

		EACH (warning, &run->warnings)
			if (analysis->included[i] && !is_outdated(analysis, run, warning->code))
				analysis_warn(analysis, warning->code, "%s", warning->message);
	}
}

static void warn_of_damage(struct analysis *analysis)
{
	const size_t torn = analysis->profile->torn_lines;
	const size_t wrapped = analysis->profile->wrapped_experiments;

	if (torn)
		analysis_warn(analysis, "skipped-lines",
			      "Skipped %zu line%s that a crash cut short.", torn, plural(torn));
	if (wrapped)
		analysis_warn(analysis, "wrapped-durations",
			      "Left out: %zu experiment%s whose duration had wrapped below zero.",
			      wrapped, plural(wrapped));
}

static bool is_paced_by_load(const struct analysis *analysis)
{
	const struct result *best = analysis->ranked[SUBJECT_THREAD].items;

	return best && best->verdict == VERDICT_HELPS && best->subject->thread->is_load;
}

static bool has_failed_check(const struct analysis *analysis)
{
	for (enum subject_kind kind = SUBJECT_LINE; kind <= SUBJECT_FUNCTION; kind++)
		EACH (result, &analysis->ranked[kind])
			if (result->has_failed_check)
				return true;
	return false;
}

/* How much longer it takes until the answer is as sure as its reader needs. */
static void warn_if_unsettled(struct analysis *analysis)
{
	double reach = 0;

	if (!analysis->results.count || analysis_is_settled(analysis) || analysis->may_be_paced ||
	    is_paced_by_load(analysis) || has_failed_check(analysis))
		return;
	EACH (total, &analysis->points) {
		EACH (pick, &total->outline.picks)
			reach = fmax(reach, result_reach_by_chance(pick->result));
		EACH (result, &total->outline.doubts)
			reach = fmax(reach, result_reach_by_chance(*result));
	}

	const double factor = fmin(fmax(pow(reach / (1.5 * NEGLIGIBLE_GAIN), 2), 2), 20);
	const bool has_answer = analysis_best(analysis, NULL) || analysis_plan(analysis, NULL);

	analysis_warn(analysis, has_answer ? "unsettled" : "needs-more-data",
		      "%s.\nRun for about %s more; the results add up.",
		      has_answer ? "Time ran out before the ranking settled" :
				   "Nothing surely helps yet",
		      duration_format((factor - 1) * (double)analysis->duration).text);
}

static void warn_if_undecided(struct analysis *analysis)
{
	const struct result *promising = NULL;

	EACH (each, &analysis->results) {
		const struct result *result = *each;

		if (result->verdict == VERDICT_HELPS || result->is_upper_bound)
			return;
		if (result->verdict == VERDICT_UNSURE &&
		    (!promising || result->experiments > promising->experiments))
			promising = result;
	}
	if (!promising || has_failed_check(analysis))
		return;

	if (promising->allowance > result_reach_by_chance(promising)) {
		analysis_warn(
			analysis, "within-method-error",
			"Nothing surely helps: pauses can be off by more than the gain of %s here, however long the run.\n"
			"Try a small real change, and compare with `coz diff`.",
			subject_label(analysis, promising->subject));
		return;
	}

	/* An interval narrows with the square root of the time. */
	const struct estimate gain = promising->curve.whole;
	const double needed = fmax(fabs(gain.value) / 2, NEGLIGIBLE_GAIN);
	const double factor = fmin(fmax(pow((gain.high - gain.value) / needed, 2), 2), 100);

	if (analysis->duration)
		analysis_warn(
			analysis, "needs-more-data",
			"Nothing surely helps yet.\nRun for about %s more; the results add up.",
			duration_format((factor - 1) * (double)analysis->duration).text);
	else
		analysis_warn(analysis, "needs-more-data",
			      "Nothing surely helps yet.\nRun about %.0f times as long.", factor);
}

/* One that was tested with a speedup. There is no result, so it cannot have run meanwhile. */
static const struct subject *find_idle_subject(const struct analysis *analysis)
{
	const struct subject *idle = NULL;

	EACH (experiment, &analysis->profile->experiments) {
		const struct subject *subject =
			analysis->profile->subjects.items[experiment->subject];

		if (!analysis->included[experiment->run] || analysis->is_pooled ||
		    (subject->kind != analysis->options.by && subject->kind != SUBJECT_SET) ||
		    !analysis->profile->runs.items[experiment->run]->id)
			continue;
		if (experiment->credited)
			return NULL;
		idle = experiment->speedup > 0 ? subject : idle;
	}
	return idle;
}

static void warn_if_empty(struct analysis *analysis)
{
	const struct subject *idle = analysis->results.count ? NULL : find_idle_subject(analysis);

	if (idle)
		analysis_warn(
			analysis, "never-ran",
			"No sample fell in %s, so it takes too little time to matter, or never ran.\nChoose other code, or a load that reaches it.",
			idle->kind == SUBJECT_FUNCTION && idle->function ? idle->function :
									   idle->location);
	if (analysis->options.by > SUBJECT_FUNCTION && analysis->experiments &&
	    !analysis->traces->list.count)
		analysis_warn(
			analysis, "no-stacks",
			"The profile does not say which threads and calls its time was in.\n"
			"Profile the program again with this version of coz, or use --by line.");
	if (analysis->results.count || analysis->warnings.count)
		return;
	if (analysis->experiments == 0)
		analysis_warn(analysis, "no-experiments",
			      "The profile holds no experiments.\n`coz run` adds some.");
	else if (focus_narrows(analysis->options.focus) || analysis->options.focus->excluded.count)
		analysis_warn(
			analysis, "filtered-out",
			"--under, --thread and --exclude leave no code in scope.\n"
			"Widen them. `coz report --by thread` lists the threads, and a load's too.");
	else if (analysis->options.by == SUBJECT_FUNCTION)
		analysis_warn(
			analysis, "no-function-experiments",
			"No whole function was tested.\nRun for longer, or use --fixed-function.");
	else
		analysis_warn(analysis, "no-comparison",
			      "No line has both a speedup and a baseline with visits.\n"
			      "Run again with a speedup above 0; the results add up.");
}

static void warn_of_pace(struct analysis *analysis)
{
	bool is_bounded = false;

	EACH (result, &analysis->results)
		is_bounded |= (*result)->is_upper_bound;
	if (is_paced_by_load(analysis))
		analysis_warn(
			analysis, "load-pace",
			"The load generator is the bottleneck, more than the program is.\n"
			"Make it cheaper, as by pipelining its requests, or give it more cores.");
	if (is_bounded && analysis->idle_share > MOST_IDLE_SHARE)
		analysis_warn(
			analysis, "outside-pace",
			"The program waited for outside work %.0f%% of the time, so a client "
			"may set the pace. Gains marked <= are upper bounds.\n"
			"Put the client on the same clock with --load, or load the program harder.",
			100 * analysis->idle_share);
	else if (is_bounded && analysis->outside_share > MOST_IDLE_SHARE)
		analysis_warn(
			analysis, "outside-pace",
			"Slowing the joined programs cost them no throughput, so a client or a timer sets their pace. "
			"Gains marked <= are upper bounds.\nPut the client under --load, or load them harder.");
	else if (is_bounded)
		analysis_warn(
			analysis, "timer-pace",
			"Slowing the program cost it no throughput, so a timer sets its pace. "
			"Gains marked <= are upper bounds.\n"
			"Lift the rate limit, or measure latency.");
}

static void warn_of_phase(struct analysis *analysis)
{
	const double visited =
		1 - (double)analysis->unvisited / fmax((double)analysis->duration, 1);

	if (analysis->results.count && visited < MOST_OF_A_RUN && analysis->unvisited > SECOND / 2)
		analysis_warn(
			analysis, "one-phase",
			"The point is passed in only a part of the run, which holds %.0f%% of its time. "
			"Gains are of that part.\nFor the rest, add a point there, or use --end-to-end.",
			100 * fmax(visited, 0));
}

static void warn_of_stolen_time(struct analysis *analysis)
{
	if (analysis->results.count && analysis->stolen_share > MOST_STOLEN_SHARE)
		analysis_warn(
			analysis, "stolen-time",
			"A hypervisor took %.0f%% of the time for which this machine was busy. Gains may be too low, "
			"and the intervals are wider for it.\nProfile when `st` in top is lower, or on dedicated cores.",
			100 * analysis->stolen_share);
}

static void warn_of_outside_time(struct analysis *analysis)
{
	const double worth_a_note = 0.25, share = fmin(analysis->outside_share, 1);

	if (share > MOST_OUTSIDE_SHARE)
		analysis_warn(
			analysis, "slow-link",
			"%.0f%% of a visit's time is outside the joined programs: their links are too slow for the work on a call, "
			"or a program that has not joined sets the pace. So there is no verdict.\n"
			"Join that program, put a client under --load, or profile on a faster network.",
			100 * share);
	else if (share < LEAST_OUTSIDE_SHARE)
		analysis_warn(
			analysis, "dilation-distorts",
			"Joined programs are slowed down in experiments, and these lost far more than they should. So there is no verdict.\n"
			"Put the client under --load, which slows it too, or lighten the load.");
	else if (share > worth_a_note && analysis->results.count)
		analysis_warn(
			analysis, "outside-time",
			"About %.0f%% of a visit's time is in the network, or in programs that have not joined. "
			"Gains take it to stay as it is.\nJoin those programs to test them too.",
			100 * share);
}

static void warn_of_focus(struct analysis *analysis)
{
	struct error *error = analysis->newest && analysis->samples ?
				      analysis_check_focus(analysis, &analysis->newest->focus) :
				      NULL;

	if (error)
		analysis_warn(analysis, "empty-focus", "Nothing was tested: %s.\n%s", error->cause,
			      error->remedy);
	error_free(error);
}

static bool excludes_any(const struct analysis *analysis, const char *pattern)
{
	const struct focus alone = { .excluded = { .items = &pattern, .count = 1 } };
	struct lens lens = { .focus = &alone };
	bool found = false;

	EACH (run, &analysis->profile->runs) {
		const struct run_samples *samples = &(*run)->sampled;

		EACH (site, &samples->sites)
			for (uint32_t i = 0; i < site->frame_count; i++)
				found |= lens_excludes(&lens, site, site_frame(samples, site, i));
	}
	lens_clear(&lens);
	return found;
}

static void warn_of_exclusions(struct analysis *analysis)
{
	EACH (pattern, &analysis->options.focus->excluded)
		if (analysis->traces->list.count && !excludes_any(analysis, *pattern))
			analysis_warn(
				analysis, "nothing-excluded",
				"--exclude %s matches no code that was sampled.\n"
				"It takes a source path, a binary or a crate. %% is the wildcard.",
				*pattern);
}

static void warn_of_metric(struct analysis *analysis)
{
	const char *name = metric_name(analysis->options.metric);
	bool has_latency = false;

	EACH (total, &analysis->points) {
		has_latency |= total->point->kind == POINT_LATENCY;
		if (total->metric != METRIC_MEAN && total->measured.count &&
		    isnan(total->latencies[METRIC_MEAN]))
			analysis_warn(
				analysis, "no-requests",
				"The profile does not hold each request of the point %s, so that has no %s.\n"
				"Profile the program again with this version of coz, or use --metric mean.",
				total->point->name, name);
		else if (total->fewest_requests > 0)
			analysis_warn(
				analysis, "too-few-requests",
				"A gain in the %s of the point %s needs about %s requests for each subject and speedup.\n"
				"Run for longer, or fix a line and a speedup; the results add up.",
				name, total->point->name,
				count_format((uint64_t)fmin(round(total->fewest_requests), 1e15))
					.text);
	}
	if (analysis->options.metric != METRIC_MEAN && analysis->points.count && !has_latency)
		analysis_warn(
			analysis, "no-requests",
			"Only a latency has a %s, so these gains are of the mean time per visit.\n"
			"Mark where a request begins and ends: --begin and --end, in GDB `coz begin` and `coz end`.",
			name);
}

void analysis_add_warnings(struct analysis *analysis)
{
	repeat_recorded(analysis);
	warn_of_metric(analysis);
	warn_of_focus(analysis);
	warn_of_exclusions(analysis);
	warn_if_empty(analysis);
	warn_of_damage(analysis);
	if (!analysis->is_unreliable)
		(analysis->is_pooled ? warn_if_unsettled : warn_if_undecided)(analysis);
	warn_of_outside_time(analysis);
	warn_of_phase(analysis);
	warn_of_pace(analysis);
	warn_of_stolen_time(analysis);
}
