/* The controller's work while a run lasts. */
#include "lib/control/internal.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/profile/live.h"

#include <sys/param.h>

#define TICK (20 * MILLISECOND)
#define LEASE (2 * SECOND)
/* Smaller subjects are never worth an experiment of their own. */
#define LEAST_REVIEWED_SHARE 0.005

/* In lengths of a review, so that they take little of the run. */
enum { REVIEWS_APART = 25 };

static struct error *welcome(struct controller *controller, struct process *process)
{
	struct error *error = markers_apply(&controller->markers, process);

	if (controller->locations_checked || process->is_load) {
		if (error)
			record_warning(&controller->recorder, "point-failed", "%s.\n%s",
				       error->cause, error->remedy ?: "");
		error_free(error);
		return NULL;
	}
	controller->locations_checked = true;
	TRY(error ?: markers_check(&controller->markers, process));
	controller_notify(controller, controller_foresee(controller, process));
	/* The time spent reading debug info is not part of the run. */
	experiments_restart(&controller->experiments, clock_now());
	return NULL;
}

static void note_standing(struct controller *controller, const struct analysis *analysis)
{
	const struct result *best = analysis_best(analysis, NULL);

	controller->is_settled = choose_is_settled(&controller->experiments.chooser, analysis);
	free(controller->leader);
	controller->leader =
		best ? text_format("%s %+.0f%%", subject_label(analysis, best->subject),
				   100 * best->curve.half.value) :
		       NULL;
}

/* It takes a core, so it comes between experiments, ever less often. */
static void review(struct controller *controller)
{
	struct experiments *experiments = &controller->experiments;
	struct profile *profile = &controller->recorder.profile;
	const uint64_t began = clock_now();

	controller->uses_io_uring |= processes_use_io_uring(&controller->processes);
	controller_write_totals(controller);

	AUTO(analysis_clear)
	struct analysis analysis = analyse(
		profile,
		(struct analysis_options){
			.all_builds = true,
			.since = profile_run(profile, name_of(controller->recorder.run))->started,
			.least_share = LEAST_REVIEWED_SHARE });

	choose_learn(&experiments->chooser, &analysis, controller->collector.sites);
	note_standing(controller, &analysis);

	const uint64_t now = clock_now(), gap = MIN((now - experiments->began) / 10, 30 * SECOND);

	experiments->review_due = now + MAX(gap, REVIEWS_APART * (now - began));
	controller->next_totals = MAX(controller->next_totals, now + 2 * gap);
}

static void begin_execution(struct controller *controller)
{
	if (!controller->awaits_execution)
		return;
	controller->awaits_execution = false;
	if (clock_now() >= controller->experiments.review_due ||
	    !controller->experiments.chooser.choices.count)
		review(controller);
	controller->segment.plan->lease = clock_now() + LEASE;
	experiments_begin_whole_run(&controller->experiments, controller->next_is_baseline);
	controller->next_is_baseline = controller->experiments.speedup > 0;
}

static struct error *greet_processes(struct controller *controller)
{
	if (!processes_update(&controller->processes))
		return NULL;
	EACH (process, &controller->processes.list)
		if ((*process)->is_held && controller->is_recording)
			TRY(welcome(controller, *process));
	if (!controller->segment.plan->debugged)
		begin_execution(controller);
	processes_release(&controller->processes);
	return NULL;
}

/* A slow debugger holds a thread at each signal. That spoils a short experiment, but any whole
 * execution has such moments. */
static bool spoils_experiment(const struct controller *controller, uint64_t now)
{
	const struct stops *stops = &controller->stops;

	if (controller->experiments.phase == PHASE_WHOLE_RUN)
		return stops->by_debugger || now - stops->began > 250 * MILLISECOND;
	return controller->experiments.phase != PHASE_RESTING;
}

static void mind_stops(struct controller *controller, uint64_t now)
{
	struct stops *stops = &controller->stops;
	const bool had_run = stops->has_run;

	stops_update(stops, &controller->processes, now, now >= controller->next_tick);
	if (stops->is_stopped && spoils_experiment(controller, now))
		experiments_abandon(&controller->experiments);
	if (stops->has_run && !had_run) {
		experiments_restart(&controller->experiments, now);
		begin_execution(controller);
	}
	controller->rings.resumed = stops->is_stopped ? now : stops->resumed;
}

static void answer_viewer(struct controller *controller)
{
	AUTO_CLOSE const int viewer = live_accept(controller->recorder.viewers);

	if (viewer >= 0)
		controller_flush(controller);
}

static void tick(struct controller *controller, uint64_t now)
{
	const uint64_t elapsed = now - controller->experiments.began;
	struct threads *threads = &controller->threads;

	controller->next_tick = now + TICK;
	threads_update(threads, now, controller->stops.is_stopped,
		       controller->experiments.phase != PHASE_RESTING &&
			       !controller->segment.plan->speedup);
	if (threads->elapsed > 0)
		controller->experiments.slack = (threads->idle + threads->slept) / threads->elapsed;
	answer_viewer(controller);
	if (controller->stops.is_stopped)
		return;
	/* Ever less often, so that the file grows with the logarithm of the time. */
	if (now >= controller->next_counts) {
		sites_write_counts(&controller->sites);
		controller->next_counts = now + MIN(2 * elapsed, 300 * SECOND);
	}
	if (now >= controller->next_totals) {
		controller_write_totals(controller);
		controller->next_totals =
			now + MIN(MAX(elapsed / 4, 250 * MILLISECOND), 30 * SECOND);
	}
}

static bool needs_fine_polling(const struct controller *controller)
{
	EACH (point, &controller->points.list)
		if ((*point)->kind == POINT_LATENCY && !(*point)->now.is_timed)
			return controller->experiments.phase == PHASE_MEASURING;
	return false;
}

/* Returns when to come back. */
static uint64_t work(struct controller *controller)
{
	struct coz_plan *plan = controller->segment.plan;
	uint64_t now = clock_now();

	/* We were stopped ourselves, and the program has not been pausing. */
	if (now > plan->lease && plan->speedup)
		experiments_abandon(&controller->experiments);
	plan->lease = now + LEASE;
	mind_stops(controller, now);
	rings_drain(&controller->rings, controller->segment.shared, &controller->collector, now);
	if (now >= controller->next_tick)
		tick(controller, now);
	if (now >= controller->experiments.review_due && !controller->stops.is_stopped &&
	    controller->experiments.phase == PHASE_RESTING && !controller->options.times_only)
		review(controller);
	now = clock_now();

	const bool has_sleepers =
		plan->speedup && threads_credit_sleepers(&controller->threads, now);

	points_read(&controller->points, now, true);

	uint64_t next = controller->next_tick;

	if (!controller->stops.is_stopped && !controller->options.times_only &&
	    controller_elapsed(controller) >= controller->options.wait) {
		const uint64_t wanted = experiments_advance(&controller->experiments, now);

		next = MIN(next, wanted);
	}
	if (has_sleepers || needs_fine_polling(controller) || controller->awaits_execution)
		next = MIN(next, now + MILLISECOND / 2 +
					 random_next(&(struct random){ now }) % MILLISECOND);
	return next;
}

static uint64_t deadline_of(const struct controller *controller)
{
	const struct options *options = &controller->options;

	return options->duration && controller->locations_checked && controller->stops.has_run ?
		       controller->experiments.began + options->wait + options->duration :
		       NEVER;
}

void controller_suspend(struct controller *controller)
{
	experiments_abandon(&controller->experiments);
	controller->stops.is_stopped = true;
	controller->stops.thread = 0;
}

bool controller_is_done(const struct controller *controller)
{
	return clock_now() >= deadline_of(controller) ||
	       (controller->options.until_settled && controller->is_settled);
}

struct error *controller_poll(struct controller *controller)
{
	uint64_t next = clock_now() + 10 * TICK;

	TRY(greet_processes(controller));
	if (clock_now() >= controller->next_sweep) {
		processes_sweep(&controller->processes);
		if (controller->is_recording)
			processes_look_for_lost(&controller->processes);
		counting_sweep(&controller->counting);
		controller->next_sweep = next;
	}
	if (controller->is_recording) {
		next = work(controller);
		next = MIN(next, deadline_of(controller));
	}
	if (controller->is_watched)
		next = MIN(next, clock_now() + TICK);
	segment_wait(&controller->segment, controller->rings_heard, next);
	/* Read now, so that a signal during the caller's own work is not slept through. */
	controller->rings_heard = controller->segment.shared->doorbell;
	return NULL;
}

void controller_expect_execution(struct controller *controller)
{
	controller->awaits_execution = controller->options.end_to_end;
}

void controller_finish_execution(struct controller *controller)
{
	rings_drain(&controller->rings, controller->segment.shared, &controller->collector,
		    clock_now());
	/* The first execution is a baseline of whatever its own samples suggest. */
	if (controller->experiments.phase == PHASE_WHOLE_RUN && !controller->experiments.subject)
		review(controller);
	experiments_end_whole_run(&controller->experiments);
	controller->recorder.execution++;
	processes_sweep(&controller->processes);
}

char *controller_status(const struct controller *controller)
{
	const uint64_t experiments = controller->experiments.finished;
	uint64_t visits = 0;

	if (controller->options.times_only)
		return text_format("coz: %.0f s, %s sample%s",
				   (double)controller_elapsed(controller) / SECOND,
				   count_format(controller->collector.samples).text,
				   plural(controller->collector.samples));
	EACH (point, &controller->points.list)
		visits += (*point)->run_visits;
	return text_format("coz: %.0f s, %s visit%s, %s experiment%s%s%s",
			   (double)controller_elapsed(controller) / SECOND,
			   count_format(visits).text, plural(visits),
			   count_format(experiments).text, plural(experiments),
			   controller->leader ? ", best so far " : "", controller->leader ?: "");
}
