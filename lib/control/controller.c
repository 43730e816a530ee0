#include "lib/control/controller.h"

#include "lib/base/clock.h"
#include "lib/base/system.h"
#include "lib/control/choose.h"
#include "lib/control/execution.h"
#include "lib/control/perf.h"
#include "lib/profile/live.h"
#include "lib/report/terminal.h"

#include <sys/param.h>

/* A signal costs some 50 us in a virtual machine, so this costs 2.5% at most. */
#define SAMPLING_PERIOD (2 * MILLISECOND)
/* There each signal also stops the thread, which costs three times as much. */
#define PERIOD_UNDER_GDB (4 * MILLISECOND)
#define TICK (20 * MILLISECOND)
#define LEASE (2 * SECOND)

struct error *controller_create(bool under_gdb, const char *session, struct controller **result)
{
	struct controller *controller = NEW(struct controller);
	struct error *error = segment_open(&controller->segment, session);

	if (error) {
		free(controller);
		return error;
	}
	controller->segment.plan->debugged = under_gdb;
	controller->segment.plan->period = under_gdb ? PERIOD_UNDER_GDB : SAMPLING_PERIOD;
	controller->segment.plan->tick = clock_tick();
	controller->segment.plan->perf_marker = perf_reserve_marker();
	controller->processes.segment = controller->points.segment = &controller->segment;
	controller->threads.processes = &controller->processes;
	controller->code.segment = &controller->segment;
	controller->code.options = &controller->options;
	controller->candidates.code = &controller->code;
	controller->counting = (struct counting){ .processes = &controller->processes,
						  .candidates = &controller->candidates,
						  .patcher.plan = controller->segment.plan };
	controller->markers = (struct markers){ .counting = &controller->counting,
						.candidates = &controller->candidates,
						.points = &controller->points };
	controller->experiments = (struct experiments){ .segment = &controller->segment,
							.options = &controller->options,
							.candidates = &controller->candidates,
							.points = &controller->points,
							.recorder = &controller->recorder };
	controller->recorder.file = controller->recorder.viewers = -1;
	*result = controller;
	return NULL;
}

void controller_destroy(struct controller *controller)
{
	threads_stop_sampling(&controller->threads);
	CLEAR(&controller->threads.by_slot);
	markers_clear(&controller->markers);
	patcher_clear(&controller->counting.patcher);
	points_clear(&controller->points);
	candidates_clear(&controller->candidates);
	code_clear(&controller->code);
	processes_clear(&controller->processes);
	recorder_clear(&controller->recorder);
	options_clear(&controller->options);
	close(controller->segment.plan->perf_marker);
	segment_close(&controller->segment);
	error_free(controller->notice);
	free(controller->leader);
	free(controller);
}

static void notify(struct controller *controller, struct error *notice)
{
	if (controller->notice)
		error_free(notice);
	else
		controller->notice = notice;
}

static struct error *choose_sampler(struct controller *controller)
{
	const enum sampler_choice choice = controller->options.sampler;
	struct error *error = choice == SAMPLER_TIMER ? NULL : perf_check_sampler();

	controller->threads.use_perf = choice != SAMPLER_TIMER && !error;
	if (error && choice == SAMPLER_PERF)
		return error_advise(error, "Without --sampler perf, coz falls back to CPU timers.");
	if (error)
		notify(controller,
		       error_advise(error, "Sampling with CPU timers instead, which are coarser."));
	return NULL;
}

static void prepare_counting(struct controller *controller, const struct process *debugged)
{
	struct patcher *patcher = &controller->counting.patcher;

	controller->counting.cheapest = MECHANISM_PATCH + controller->options.count_by;
	controller->counting.debugged = debugged;
	patcher_disable_all(patcher);
	patcher->occupied.count = 0;
	if (!debugged)
		return;
	patcher_occupy_exits(patcher);
	/* In the wrong module an address is far out of range, which does no harm. */
	EACH (address, &controller->options.occupied)
		EACH (loaded, &debugged->modules)
			if (*address - loaded->bias <= UINT32_MAX)
				PUSH(&patcher->occupied,
				     coz_place_make(loaded->module, *address - loaded->bias));
}

static struct error *set_markers(struct controller *controller, pid_t debugged)
{
	processes_update(&controller->processes);
	processes_sweep(&controller->processes);

	const struct process *process =
		debugged ? processes_find(&controller->processes, debugged) : NULL;

	if (debugged && !process)
		return error_advise(error_new("process %d has not loaded coz's runtime", debugged),
				    "It may have called exec. Try again.");
	prepare_counting(controller, process);
	TRY(markers_create(&controller->markers, &controller->options, process));
	EACH (each, &controller->processes.list)
		TRY(markers_apply(&controller->markers, *each));
	controller->counting.debugged = NULL;
	controller->locations_checked = process;
	if (!process)
		return NULL;
	TRY(markers_check(&controller->markers, process));
	/* Points can be set at any later stop. */
	if (controller->is_open_ended)
		return NULL;
	TRY(controller_require_point(controller, process));
	notify(controller, controller_foresee(controller, process));
	return NULL;
}

static void start_counts(struct controller *controller, uint64_t now)
{
	rings_drain(&controller->rings, controller->segment.shared, NULL, now);
	controller->rings.words_read = controller->rings.words_lost = 0;
	points_read(&controller->points, now, false);
	EACH (point, &controller->points.list)
		(*point)->run_visits = (*point)->last_visit = 0;
	for (int i = 0; i < COZ_TROUBLES; i++)
		controller->troubles_at_begin[i] = controller->segment.shared->troubles[i];
	experiments_restart(&controller->experiments, now);
	controller->experiments.random.state = controller->options.seed;
	threads_restart(&controller->threads, now);
	controller->next_tick = now;
	controller->next_totals = now + 250 * MILLISECOND;
	controller->next_stacks = now + 2 * SECOND;
	controller->is_settled = false;
}

struct error *controller_begin_run(struct controller *controller, struct options *options,
				   const char *command, pid_t debugged)
{
	struct coz_plan *plan = controller->segment.plan;

	markers_clear(&controller->markers);
	options_clear(&controller->options);
	controller->options = *options;
	*options = (struct options){ 0 };
	plan->period = controller->options.period ?: plan->period;
	candidates_restart(&controller->candidates);
	controller->next_is_baseline =
		controller->options.end_to_end && execution_plan(&controller->options);

	struct error *error =
		options_check(&controller->options)	  ?:
			choose_sampler(controller)	  ?:
			set_markers(controller, debugged) ?:
			recorder_begin(&controller->recorder, &controller->options, command,
				       controller->threads.use_perf ? "perf" : "timer",
				       plan->period);

	if (error) {
		markers_clear(&controller->markers);
		return error;
	}
	plan->hold = controller->markers.list.count || controller->options.end_to_end;
	controller->is_recording = true;
	if (!controller->samples_later)
		controller_start_sampling(controller, plan->debugged ? debugged : 0);
	return NULL;
}

void controller_start_sampling(struct controller *controller, pid_t held)
{
	start_counts(controller, clock_now());
	controller->stops = stops_start(&controller->segment, held, clock_now());
	controller->segment.plan->sampling = true;
}

uint64_t controller_elapsed(const struct controller *controller)
{
	const uint64_t wall = clock_now() - controller->experiments.began;

	return controller->stops.has_run ? wall - MIN(controller->stops.total, wall) : 0;
}

static void write_totals(struct controller *controller)
{
	const struct threads *threads = &controller->threads;

	record_totals(
		&controller->recorder, &controller->candidates, &controller->points,
		(struct run_totals){
			controller_elapsed(controller), controller->experiments.calm_duration,
			threads->elapsed > 0 ? MIN(threads->idle / threads->elapsed, 1) : 0 });
}

void controller_flush(struct controller *controller)
{
	const uint64_t now = clock_now();

	rings_drain(&controller->rings, controller->segment.shared, &controller->candidates, now);
	points_read(&controller->points, now, true);
	write_totals(controller);
	record_stacks(&controller->recorder, &controller->candidates);
}

struct error *controller_end_run(struct controller *controller)
{
	struct coz_plan *plan = controller->segment.plan;

	if (!controller->is_recording)
		return NULL;
	experiments_abandon(&controller->experiments);
	plan->hold = plan->sampling = controller->is_recording = false;
	threads_stop_sampling(&controller->threads);
	processes_update(&controller->processes);
	processes_release(&controller->processes);
	controller_flush(controller);
	controller_diagnose(controller);
	markers_clear(&controller->markers);
	recorder_end(&controller->recorder);

	struct error *failure = controller->recorder.failure;

	controller->recorder.failure = NULL;
	return failure;
}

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
	notify(controller, controller_foresee(controller, process));
	/* The time spent reading debug info is not part of the run. */
	experiments_restart(&controller->experiments, clock_now());
	return NULL;
}

static void begin_execution(struct controller *controller)
{
	if (!controller->awaits_execution)
		return;
	controller->awaits_execution = false;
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

static void reconsider(struct controller *controller)
{
	const struct run *run =
		profile_run(&controller->recorder.profile, name_of(controller->recorder.run));

	for (int by_function = 1; by_function >= 0; by_function--) {
		struct analysis analysis = analyse(
			&controller->recorder.profile,
			(struct analysis_options){ true, by_function, .since = run->started });
		const struct result *best = analysis.results.items;

		choose_learn(&controller->candidates, &analysis);
		controller->is_settled = choose_is_settled(&controller->candidates, &analysis);
		free(controller->leader);
		controller->leader =
			best && best->verdict == VERDICT_HELPS ?
				text_format("%s %+.0f%%", subject_label(&analysis, best->subject),
					    100 * best->curve.half.value) :
				NULL;
		analysis_clear(&analysis);
	}
}

/* A slow debugger holds a thread at each signal. That spoils a short experiment, but any whole
 * execution has such moments. */
static bool spoils_experiment(const struct controller *controller, uint64_t now)
{
	const struct stops *stops = &controller->stops;

	if (controller->experiments.stage == STAGE_WHOLE_RUN)
		return stops->by_debugger || now - stops->began > 250 * MILLISECOND;
	return controller->experiments.stage != STAGE_RESTING;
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
		       controller->experiments.stage != STAGE_RESTING &&
			       !controller->segment.plan->speedup);
	if (threads->elapsed > 0)
		controller->experiments.slack = (threads->idle + threads->slept) / threads->elapsed;
	answer_viewer(controller);
	if (controller->stops.is_stopped)
		return;
	/* Ever less often, so that the file grows with the logarithm of the time. */
	if (now >= controller->next_stacks) {
		record_stacks(&controller->recorder, &controller->candidates);
		controller->next_stacks = now + MIN(2 * elapsed, 300 * SECOND);
	}
	if (now >= controller->next_totals) {
		write_totals(controller);
		reconsider(controller);
		controller->uses_io_uring |= processes_use_io_uring(&controller->processes);
		controller->next_totals =
			now + MIN(MAX(elapsed / 4, 250 * MILLISECOND), 30 * SECOND);
	}
}

static bool needs_fine_polling(const struct controller *controller)
{
	EACH (point, &controller->points.list)
		if ((*point)->kind == POINT_LATENCY && !(*point)->now.is_timed)
			return controller->experiments.stage == STAGE_MEASURING;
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
	rings_drain(&controller->rings, controller->segment.shared, &controller->candidates, now);
	if (now >= controller->next_tick)
		tick(controller, now);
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
	rings_drain(&controller->rings, controller->segment.shared, &controller->candidates,
		    clock_now());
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
				   count_format(controller->candidates.samples).text,
				   plural(controller->candidates.samples));
	EACH (point, &controller->points.list)
		visits += (*point)->run_visits;
	return text_format("coz: %.0f s, %s visit%s, %s experiment%s%s%s",
			   (double)controller_elapsed(controller) / SECOND,
			   count_format(visits).text, plural(visits),
			   count_format(experiments).text, plural(experiments),
			   controller->leader ? ", best so far " : "", controller->leader ?: "");
}
