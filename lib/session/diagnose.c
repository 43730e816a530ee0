/* Says why a run gave no answer, or a doubtful one, and what to do. */
#include "lib/session/state.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/control/scope.h"

#include <inttypes.h>
#include <math.h>
#include <sys/wait.h>

enum { FEWEST_VISITS = 30, FEWEST_EXPERIMENTS = 6 };

#define FINE_GRAIN (250.0 * MICROSECOND)

static void warn_of_unresolved(struct session *session)
{
	EACH (marker, &session->markers.list) {
		if (marker->search.found || !marker->search.location.text ||
		    !session->processes.seen ||
		    (marker->finding && session->segment.shared->jvm_trouble))
			continue;

		struct error *error = marker_explain_failure(&session->markers, marker);

		record_warning(&session->recorder, "location-unresolved",
			       "%s never resolved: %s.\n%s", marker->search.location.text,
			       error->cause, error->remedy);
		error_free(error);
	}
}

static void warn_of_namesakes(struct session *session, const struct marker *marker)
{
	enum { MOST_LISTED = 3 };
	const struct table *functions = &marker->functions;
	struct text text = { 0 };
	size_t listed = 0;

	if (functions->count < 2)
		return;
	EACH_VALUE (const char, name, functions)
		if (listed++ < MOST_LISTED)
			fprintf(text_stream(&text), "%s%s", listed > 1 ? ", " : "", name);

	AUTO_FREE char *names = text_finish(&text);

	record_warning(&session->recorder, "ambiguous-name",
		       "%s matched %zu functions, and all of them count: %s%s.\n%s",
		       marker->search.location.text, functions->count, names,
		       listed > MOST_LISTED ? " and more" : "",
		       marker->request ? "For one alone, give its whole name, or FILE:LINE." :
					 "For one alone, give its whole name.");
}

static bool is_resolved(const struct session *session, const struct live_point *point)
{
	bool has_marker = false;

	EACH (marker, &session->markers.list) {
		if (marker->point == point && marker->search.found)
			return true;
		has_marker |= marker->point == point;
	}
	return !has_marker;
}

static bool was_attached(const struct session *session)
{
	EACH (process, &session->processes.list)
		if ((*process)->is_attached)
			return true;
	return false;
}

/* Returns the most visits that any point had. */
static uint64_t warn_of_points(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	uint64_t most = 0, wanted = 0;

	EACH (each, &session->points.list) {
		const struct live_point *point = *each;

		wanted += point->is_wanted;
		most = point->run_visits > most ? point->run_visits : most;
		if (warn_of_java_point(session, point))
			continue;
		if (point->is_wanted && point->run_visits == 0 && is_resolved(session, point))
			record_warning(
				recorder, "point-not-reached",
				"The point %s was never reached.\nGive the program work while it is "
				"profiled (--load runs a client), or choose a place that it passes.",
				point->name);
		else if (point->kind == POINT_LATENCY && point->run_visits &&
			 !point->now.departures)
			record_warning(
				recorder, "point-not-reached",
				"The end of %s was never reached.\nPut it where every request passes.",
				point->name);
	}
	/* Another program may have one. */
	if (session->options.join)
		return most;
	if (wanted == 0 && code_any_own(&session->code, module_uses_macros) &&
	    was_attached(session))
		record_warning(
			recorder, "point-not-reached",
			"The program has coz.h macros, but those that ran before the attach stay dead.\nName a place with -p, or with `coz progress` in GDB.");
	else if (wanted == 0 && code_any_own(&session->code, module_uses_macros))
		record_warning(recorder, "point-not-reached",
			       "The program has coz.h macros, but they were never reached.\n"
			       "Give it work while it is profiled, or name another place with -p.");
	else if (wanted == 0)
		record_warning(recorder, "no-progress-point",
			       "There is no progress point.\n" NO_POINT_REMEDY);
	return most;
}

static void warn_of_debug_info(struct session *session)
{
	EACH (each, &session->code.files) {
		struct code_file *file = *each;

		if (!code_file_in_scope(&session->code, file) || file->path[0] != '/' ||
		    (file->cpu * 10 <= session->collector.cpu && session->processes.seen > 1))
			continue;

		struct error *lack = NULL;

		if (file->source == &elf_source && !code_module(file))
			record_warning(&session->recorder, "unreadable-binary",
				       "%s cannot be read, or changed while it ran.\nRun it again.",
				       file->path);
		else if ((lack = file->source->check_lines(file)))
			record_warning(&session->recorder, "no-debug-info", "%s.\n%s", lack->cause,
				       lack->remedy);
		error_free(lack);
	}
}

static bool is_scope_empty(struct session *session)
{
	EACH (file, &session->code.files)
		if (code_file_in_scope(&session->code, *file))
			return false;
	return true;
}

static void warn_of_scope(struct session *session)
{
	const struct collector *collector = &session->collector;
	const struct options *options = &session->options;
	struct code_file *busiest = NULL;

	EACH (file, &session->code.files)
		if (!busiest || (*file)->cpu > busiest->cpu)
			busiest = *file;
	if (!busiest || collector->cpu == 0 || busiest == code_unknown(&session->code) ||
	    busiest == code_of_jits(&session->code))
		return;

	const double share = (double)busiest->cpu / (double)collector->cpu;

	if (options->binary_scope.count && is_scope_empty(session))
		record_warning(&session->recorder, "empty-scope",
			       "The binary scope %s matches nothing that was loaded.\n"
			       "Most of the time is in %s. %% is the wildcard.",
			       options->binary_scope.items[0], busiest->path);
	else if (options->source_scope.count && collector->cpu_outside == collector->cpu)
		record_warning(
			&session->recorder, "empty-scope",
			"The source scope %s matches no file that ran.\n"
			"Patterns match whole paths, as the debug info has them, or whole names of Java methods; %% is the wildcard.",
			options->source_scope.items[0]);
	else if (!code_file_in_scope(&session->code, busiest) && !options->fixed.count &&
		 !busiest->is_jdk &&
		 (busiest->is_system ? 2 * busiest->cpu_outside > collector->cpu : share > 0.5))
		record_warning(&session->recorder, "outside-scope",
			       "%.0f%% of the CPU time is in %s, which is outside the scope.\n"
			       "To test its lines too: -b MAIN -b '%%%s'",
			       100 * share, busiest->path, path_base(busiest->path));
}

static void warn_of_too_little(struct session *session, uint64_t visits)
{
	const uint64_t elapsed = session_elapsed(session);
	const uint64_t shortest =
		500 * MILLISECOND + (uint64_t)session->experiments.queues.blind_wait;
	const struct duration_text time = duration_format((double)elapsed);

	if (session->options.end_to_end && session->options.repeat < 4 &&
	    !session->options.fixed_by_chance)
		record_warning(&session->recorder, "run-too-short",
			       "--end-to-end makes one experiment in each execution.\n%s",
			       session->segment.plan->debugged ? "Type `coz run` about 20 times." :
								 "Add --repeat 20.");
	if (session->options.end_to_end || session->experiments.finished >= FEWEST_EXPERIMENTS ||
	    (visits && warn_of_warm_up(session)))
		return;
	if (session->options.wait && elapsed < shortest + session->options.wait)
		record_warning(
			&session->recorder, "run-too-short",
			"The run lasted only %s, and --wait held experiments back for %s.\nWait less, or give it more work.",
			time.text, duration_format((double)session->options.wait).text);
	else if (elapsed < shortest)
		record_warning(&session->recorder, "run-too-short", "The run lasted only %s.\n%s",
			       elapsed ? time.text : "a moment",
			       session->segment.plan->debugged ?
				       "Let it run for longer; the results add up." :
				       "Give it more work, or use --end-to-end --repeat 20.");
	else if (visits && visits < FEWEST_VISITS)
		record_warning(&session->recorder, "too-few-visits",
			       "There %s only %" PRIu64 " visit%s in %s.\n"
			       "Run for longer, or choose a point that is passed more often.",
			       visits == 1 ? "was" : "were", visits, plural(visits), time.text);
	else if (visits &&
		 2 * budget_unsampled(&session->experiments.budget, clock_now()) > elapsed)
		record_warning(&session->recorder, "run-too-short",
			       "To keep within --max-slowdown, coz rested for most of the %s.\n"
			       "Run for longer, or allow more.",
			       time.text);
	else if (visits && session->collector.samples < FEWEST_VISITS)
		record_warning(
			&session->recorder, "no-samples",
			"There were visits, but only %" PRIu64
			" samples. The program was idle, or its busy threads are out of reach.\n"
			"Load it harder. If it is busy, see \"What coz cannot see\" in coz(1).",
			session->collector.samples);
	else if (visits && session->sites.candidates.count)
		record_warning(&session->recorder, "too-few-visits",
			       "Visits came in bursts too short for an experiment.\n"
			       "Keep the program under a steady load.");
}

static double share_in_our_code(const struct session *session)
{
	return (double)session->collector.cpu_in_traps /
	       fmax((double)session->collector.cpu, (double)session_elapsed(session) + 1);
}

/* Samples do not tell a tap from a point, but few visits cannot have taken much time. */
static bool do_taps_cost_most(const struct session *session)
{
	const uint64_t costliest_visit = 20 * MICROSECOND;
	uint64_t visits = 0;

	EACH (point, &session->points.list)
		visits += (*point)->run_visits;
	return session->counting.tapped.count &&
	       session->collector.cpu_in_traps > visits * costliest_visit;
}

static void warn_of_costly_calls(struct session *session)
{
	const double share = share_in_our_code(session);

	if (share > 0.1 && do_taps_cost_most(session) &&
	    session->experiments.finished >= FEWEST_EXPERIMENTS)
		record_warning(
			&session->recorder, "costly-calls",
			"Following the program's system calls takes %.0f%% of the time or more. "
			"Gains may be a third too low.\nCheck the top lines by a real change. "
			"Outside Go, a dynamic build on glibc costs less.",
			100 * share);
}

static void warn_of_costly_points(struct session *session)
{
	/* GDB's time is not the program's, so no sample shows it. It is at least this. */
	const double gdb_visit = 100.0 * MICROSECOND;
	const double elapsed = (double)session_elapsed(session) + 1;
	struct live_point *worst = NULL;

	EACH (each, &session->points.list) {
		struct live_point *point = *each;

		point->distorts = false;
		if (point->is_wanted && point->run_visits &&
		    (!worst || point->mechanism > worst->mechanism ||
		     (point->mechanism == worst->mechanism &&
		      point->run_visits > worst->run_visits)))
			worst = point;
	}
	if (!worst || (worst->mechanism != MECHANISM_GDB && do_taps_cost_most(session)))
		return;

	const double share = worst->mechanism == MECHANISM_GDB ?
				     gdb_visit * (double)worst->run_visits / elapsed :
				     share_in_our_code(session);

	worst->distorts =
		share > 0.05 && worst->run_visits > FEWEST_VISITS && elapsed > 200 * MILLISECOND;
	if (worst->distorts)
		record_warning(
			&session->recorder, "costly-point",
			"Counting %s by %s takes %.0f%% of the time or more, which distorts the program.\n"
			"Choose a line nearby, or a point that is passed less often.",
			worst->name, mechanism_name(worst->mechanism), 100 * share);
}

static void warn_of_conditions(struct session *session)
{
	EACH (each, &session->points.list) {
		struct live_point *point = *each;
		const uint64_t before = point->failures;

		if (point->missed_an_image)
			record_warning(
				&session->recorder, "condition-lost",
				"%s was not counted after an exec, since GDB compiled its condition for one image.\nLeave the condition out, or debug the new program itself.",
				point->name);
		point->missed_an_image = false;
		point->failures = 0;
		EACH (counter, &point->failure_counters)
			point->failures += points_read_counter(&session->points, *counter);
		if (point->failures > before)
			record_warning(
				&session->recorder, "condition-failed",
				"The condition or key of %s met a bad pointer or a division by zero %s time%s, "
				"and those visits were not counted.\nGuard it, as in: p && p->status == 200",
				point->name, count_format(point->failures - before).text,
				plural(point->failures - before));
	}
}

static void warn_of_depth(struct session *session)
{
	const struct experiments *experiments = &session->experiments;
	const double spun = (double)session->collector.cpu_spinning;

	if (session->processes.have_used_io_uring)
		record_warning(
			&session->recorder, "unseen-waits",
			"The program uses io_uring. coz cannot tell who ends those waits, so gains "
			"may be wrong.\nUse its epoll back end if it has one.");
	if (spun > MOST_SPINNING * (double)session->collector.cpu && experiments->pace &&
	    experiments->pace->gap < FINE_GRAIN)
		record_warning(
			&session->recorder, "fine-grain",
			"Threads hand work on by spinning, for %.0f%% of their time. No pause can fall between such "
			"hand-offs, so gains may be off by several points.\nCheck the top lines by a real change.",
			100 * spun / (double)session->collector.cpu);
}

static void warn_of_crowding(struct session *session)
{
	const double share = threads_crowding(&session->threads, session->collector.cpu);

	/* The others may have joined too. */
	if (share > 0.15 && session->experiments.finished && !session->options.join)
		record_warning(
			&session->recorder, "busy-machine",
			"Other programs were busy, and this one waited for a core %.0f%% of the time. "
			"Gains may be far off, and most often too small.\nRun it on a quieter machine.",
			100 * share);
}

static void warn_of_spawning(struct session *session)
{
	const struct experiments *experiments = &session->experiments;

	if (experiments->finished >= FEWEST_EXPERIMENTS &&
	    experiments->excused > experiments->calm_duration / 100)
		record_warning(
			&session->recorder, "debugger-stops",
			"The program keeps starting threads or processes, and GDB stops it for each. "
			"Gains may be a third too low.\nUse `coz run` in the shell for this program.");
}

static void warn_of_quota(struct session *session)
{
	const struct cpu_quota quota = session->tight_quota;

	if (quota.period)
		record_warning(
			&session->recorder, "cpu-quota",
			"The program kept using up its quota of %.3g CPU%s. So experiments took whole periods of %s, and any CPU time saved counts as a gain.\n"
			"Run for longer, or lift the quota to see what sets the pace without it.",
			quota.cpus, quota.cpus == 1 ? "" : "s",
			duration_format((double)quota.period).text);
}

static void warn_of_failures(struct session *session)
{
	const uint64_t count = session->execution.failures;
	const int status = session->execution.failure;

	if (count == 0)
		return;

	AUTO_FREE char *end =
		WIFSIGNALED(status) ?
			text_format("was killed by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "RT") :
			text_format("exited with status %d", WEXITSTATUS(status));

	record_warning(
		&session->recorder, "failed-executions",
		"%" PRIu64
		" of %u executions failed, and %s left out. The last %s.\nMend that, since the rest may not be typical.",
		count, (unsigned)session->recorder.execution, count == 1 ? "is" : "are", end);
}

void session_diagnose(struct session *session)
{
	if (session->processes.seen == 0) {
		record_warning(&session->recorder, "not-loaded",
			       "The program never loaded coz's runtime.\n"
			       "It may be static or set-uid, or have failed to start.");
		return;
	}
	/* Settings changed at a stop, with no running in between. */
	if (!session->stops.has_run && session->options.is_open_ended &&
	    session->collector.samples == 0)
		return;
	warn_of_jvm(session);
	warn_of_unseen(session);
	warn_of_unresolved(session);
	if (session->options.times_only) {
		warn_of_debug_info(session);
		warn_of_limits(session);
		return;
	}

	if (session->interruption && session->experiments.finished < FEWEST_EXPERIMENTS) {
		record_warning(&session->recorder, "run-too-short", "%s", session->interruption);
		return;
	}

	const uint64_t visits = warn_of_points(session);

	warn_of_debug_info(session);
	EACH (marker, &session->markers.list)
		warn_of_namesakes(session, marker);
	warn_of_scope(session);
	if (!session->options.join)
		warn_of_too_little(session, visits);
	else if (session->experiments.finished < FEWEST_EXPERIMENTS)
		warn_of_warm_up(session);
	warn_of_costly_points(session);
	warn_of_costly_calls(session);
	warn_of_conditions(session);
	warn_of_requests(session);
	warn_of_depth(session);
	warn_of_crowding(session);
	warn_of_spawning(session);
	warn_of_quota(session);
	warn_of_failures(session);
	warn_of_limits(session);
}
